"""Hadoop's own sample application, on Heddle and on clusters that are half Hadoop's."""

import os
import signal

import pytest

from support.cluster import wait_for
from support.programs import hadoop_yarn
from support.shell import prepare_for_shell, start_shell

# Six containers of 512 MB, the master's included, need both nodes.
SMALL_NODE = {"yarn.nodemanager.resource.memory-mb": 1536}


def start_cluster(cluster, java_manager=False, java_node=False):
    prepare_for_shell(cluster)
    cluster.yarn["yarn.scheduler.maximum-allocation-mb"] = 1536
    cluster.start_manager(hadoop_yarn() if java_manager else None)
    cluster.start_node("node1", yarn=SMALL_NODE)
    cluster.start_node("node2", hadoop_yarn() if java_node else None, SMALL_NODE)
    cluster.wait_for_nodes(2)


def waiting_script(cluster):
    """Each container signs in with its node's port, and then waits for the file `go`."""
    (cluster.dir / "signed").mkdir()
    script = cluster.dir / "script.sh"
    script.write_text(
        f"echo $NM_PORT > {cluster.dir}/signed/$CONTAINER_ID\n"
        f"until [ -e {cluster.dir}/go ]; do sleep 0.05; done\n"
        'echo "done $CONTAINER_ID"\n'
    )
    return script


def wait_for_five(cluster, client, attempt):
    def signed():
        assert client.process.poll() is None, "the client has given up"
        files = list(cluster.dir.glob(f"signed/*_{attempt:02}_*"))
        return files if len(files) == 5 and all(file.read_text() for file in files) else None

    return wait_for(f"five containers of attempt {attempt}", signed, 120)


def finished_containers(cluster):
    outputs = cluster.dir.glob("node*/logs/application_*/container_*/stdout")
    return {
        file.parent.name for file in outputs if file.read_text() == f"done {file.parent.name}\n"
    }


@pytest.mark.parametrize(
    "mix",
    [{}, {"java_manager": True}, {"java_node": True}],
    ids=["heddle", "under-hadoops-manager", "with-a-node-of-hadoops"],
)
def test_five_containers_run_across_two_nodes(cluster, mix):
    start_cluster(cluster, **mix)
    client = start_shell(cluster, waiting_script(cluster), 5)
    signed = wait_for_five(cluster, client, attempt=1)
    assert {int(file.read_text()) for file in signed} == {n.port for n in cluster.nodes.values()}

    (cluster.dir / "go").touch()
    assert client.wait(120) == 0
    assert finished_containers(cluster) == {file.name for file in signed}
    (application,) = cluster.rest("apps")["apps"]["app"]
    assert application["finalStatus"] == "SUCCEEDED"
    wait_for("clean-up", lambda: not list(cluster.dir.glob("node*/local/usercache/*/appcache/*")))


def test_the_job_outlives_its_manager_on_both_kinds_of_node(cluster):
    start_cluster(cluster, java_node=True)
    client = start_shell(cluster, waiting_script(cluster), 5)
    signed = wait_for_five(cluster, client, attempt=1)
    cluster.restart_manager()
    wait_for("six", lambda: cluster.rest("metrics")["clusterMetrics"]["containersAllocated"] == 6)
    wait_for("the master", lambda: cluster.rest("apps")["apps"]["app"][0]["state"] == "RUNNING")

    cluster.kill_manager()
    (cluster.dir / "go").touch()
    wait_for("the ends", lambda: len(finished_containers(cluster)) == 5)
    cluster.start_manager()
    assert client.wait(120) == 0
    assert finished_containers(cluster) == {file.name for file in signed}
    assert set(cluster.dir.glob("signed/*")) == set(signed)


def test_a_killed_master_gets_a_second_attempt(cluster):
    start_cluster(cluster)
    client = start_shell(cluster, waiting_script(cluster), 5)
    wait_for_five(cluster, client, attempt=1)
    (folder,) = cluster.dir.glob("node*/local/usercache/*/appcache/*/container_*_01_000001")
    (master,) = (
        pid
        for pid in cluster.processes_inside(folder)
        if os.path.realpath(f"/proc/{pid}/exe").endswith("/java")
    )
    os.kill(master, signal.SIGKILL)

    second = wait_for_five(cluster, client, attempt=2)
    (cluster.dir / "go").touch()
    assert client.wait(120) == 0
    assert finished_containers(cluster) == {file.name for file in second}
    (application,) = cluster.rest("apps")["apps"]["app"]
    assert application["finalStatus"] == "SUCCEEDED"
    attempts = cluster.rest(f"apps/{application['id']}/appattempts")["appAttempts"]["appAttempt"]
    assert len(attempts) == 2
