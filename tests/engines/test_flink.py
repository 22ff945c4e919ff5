"""An unmodified Flink in application mode, staged on a real HDFS."""

import importlib.util
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.cluster import wait_for
from support.programs import QUICK_JVM

FLINK_HOME = Path(importlib.util.find_spec("pyflink").origin).parent
COUNTS = "{1=10, 2=90, 3=900, 4=9000, 5=90000}"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flink")
    source = Path(__file__).with_name("WordLengths.java")
    classes, jar = folder / "classes", folder / "job.jar"
    subprocess.run(["javac", "-cp", FLINK_HOME / "lib/*", "-d", classes, source], check=True)
    subprocess.run(["jar", "cfe", jar, source.stem, "-C", classes, "."], check=True)
    return jar


def submit(cluster, hdfs, job, extra):
    """Returns the job's folder, once both of its task managers work."""
    hdfs.serve(cluster)
    cluster.yarn["yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"] = 200
    cluster.start(nodes=2)
    folder = cluster.dir / "job"
    folder.mkdir()
    settings = {
        "yarn.staging-directory": f"{hdfs.url}/tmp/{cluster.dir.name}",
        "parallelism.default": 2,
        "restart-strategy.type": "none",
        "resourcemanager.start-worker.max-failure-rate": 1,
        "jobmanager.memory.process.size": "1024m",
        "taskmanager.memory.process.size": "1024m",
        "env.java.opts.jobmanager": QUICK_JVM,
        "env.java.opts.taskmanager": QUICK_JVM,
        **{f"{part}.bind-host": "127.0.0.1" for part in ("jobmanager", "taskmanager")},
        "rest.bind-address": "127.0.0.1",
        **extra,
    }
    cluster.extra_env |= {
        "HADOOP_CLASSPATH": cluster.hadoop("classpath").stdout.strip(),
        "FLINK_LOG_DIR": str(cluster.dir),
        "JVM_ARGS": QUICK_JVM,
    }
    client = cluster.spawn(
        "flink",
        *("bash", FLINK_HOME / "bin/flink", "run", "-t", "yarn-application"),
        *(f"-D{key}={value}" for key, value in settings.items()),
        *(job, folder),
    )
    assert client.wait(400) == 0
    wait_for("two task managers", lambda: len(workers(folder)) == 2, 400)
    return folder


def workers(folder):
    return {file.name for file in folder.glob("container_*")}


def finish(cluster, folder):
    def ended():
        (application,) = cluster.rest("apps")["apps"]["app"]
        return application if application["finalStatus"] != "UNDEFINED" else None

    (folder / "go").touch()
    application = wait_for("the job's end", ended, 400)
    assert (application["applicationType"], application["finalStatus"]) == (
        "Apache Flink",
        "SUCCEEDED",
    )
    assert (folder / "answer").read_text() == COUNTS
    wait_for("clean-up", lambda: not list(cluster.dir.glob("node*/local/usercache/*/appcache/*")))
    return sorted(path.name[-9:] for path in cluster.dir.glob("node*/logs/*/container_*"))


def test_a_job_with_two_task_managers(cluster, hdfs, job):
    folder = submit(cluster, hdfs, job, {})
    assert len(finish(cluster, folder)) == 3, "a master and two task managers, none replaced"


def test_the_task_managers_outlive_their_master(cluster, hdfs, zookeeper, job):
    settings = {
        "high-availability.type": "zookeeper",
        "high-availability.zookeeper.quorum": zookeeper.address,
        "high-availability.zookeeper.client.session-timeout": "10s",
        "high-availability.storageDir": f"{hdfs.url}/tmp/{cluster.dir.name}-state",
        "resourcemanager.previous-worker.recovery.timeout": "5min",
    }
    folder = submit(cluster, hdfs, job, settings)
    first_workers = workers(folder)
    (work,) = cluster.dir.glob("node*/local/usercache/*/appcache/*/container_*_01_000001")
    for pid in cluster.processes_inside(work):
        if Path(f"/proc/{pid}/comm").read_text() == "java\n":
            os.kill(pid, signal.SIGKILL)
    wait_for("a second master", lambda: list(cluster.dir.glob("node*/logs/*/*_02_000001")))

    # The job starts over, and signs in anew.
    for name in first_workers:
        (folder / name).unlink()
    wait_for("the same task managers", lambda: workers(folder) == first_workers, 400)
    containers = finish(cluster, folder)
    assert [name for name in containers if name.startswith("02")] == ["02_000001"]
