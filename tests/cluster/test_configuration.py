"""Starting the daemons with no files, bad files, and keys that Heddle cannot honour."""

import json
import os
import re
from pathlib import Path

import pytest

from support.cluster import wait_for
from support.programs import under_test

DAEMONS = ["resourcemanager", "nodemanager"]
QUEUE = "yarn.scheduler.capacity.root"


def line_of(path, text):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def refusal(cluster, daemon):
    run = cluster.heddle(daemon)
    assert run.returncode == 1, run.stderr
    return run.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a network namespace")
def test_with_no_files_there_is_one_queue_and_a_node_of_the_machines_size(cluster):
    # YARN's own ports, and the default folders, are in namespaces of the test's own.
    private = """
        cd "$0"; mount -t tmpfs none /tmp; cp heddle* /tmp; mount -t tmpfs none /var/lib
        ip link set lo up
        exec env -i /tmp/heddle "$1"
    """
    command = ["unshare", "--mount", "sh", "-ec", private, under_test().parent]
    manager = cluster.spawn("manager", "unshare", "--net", *command, "resourcemanager")
    inside = ["nsenter", f"--target={manager.process.pid}", "--net"]
    fetch = "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode())"

    def rest(path):
        url = f"http://127.0.0.1:8088/ws/v1/cluster/{path}"
        run = cluster.run(*inside, "env", "-i", "/usr/bin/python3", "-c", fetch, url)
        return json.loads(run.stdout or "{}")

    # Until it has its namespace, the ports would be this machine's.
    own = Path("/proc/self/ns/net").readlink()
    wait_for("the namespace", lambda: Path(f"/proc/{manager.process.pid}/ns/net").readlink() != own)
    root = wait_for("the manager", lambda: rest("scheduler"))["scheduler"]["schedulerInfo"]
    assert [(q["queuePath"], q["capacity"]) for q in root["queues"]["queue"]] == [
        ("root.default", 100)
    ]

    cluster.spawn("node", *inside, *command, "nodemanager")
    [node] = wait_for("the node", lambda: rest("nodes").get("nodes"))["node"]
    machine_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    assert 0 < node["totalResource"]["memory"] < machine_mb
    assert 0 < node["totalResource"]["vCores"] <= os.cpu_count()


def test_every_error_is_reported_at_once_with_file_and_line(cluster):
    cluster.yarn["yarn.resourcemanager.am.max-attempts"] = "two"
    cluster.yarn["yarn.resourcemanager.admin.address"] = "127.0.0.1:99999"
    cluster.capacity[f"{QUEUE}.default.capacity"] = 90
    cluster.core["hadoop.security.authentication"] = "kerberos"
    conf = cluster.write_conf()
    (conf / "resource-types.xml").write_text("<configuration>\n<property>\n</configuration>\n")

    errors = refusal(cluster, "resourcemanager")
    for file, text, cause in [
        ("yarn-site.xml", "max-attempts", "not a whole number"),
        ("yarn-site.xml", "admin.address", "not an address"),
        ("capacity-scheduler.xml", "root.queues", "add up to 90%"),
        ("core-site.xml", "kerberos", "no Kerberos"),
        ("resource-types.xml", "</configuration>", "property"),
    ]:
        assert re.search(rf"{file}:{line_of(conf / file, text)}: .*{cause}", errors), errors
    assert "5 problems" in errors


@pytest.mark.parametrize("daemon", DAEMONS)
def test_what_cannot_be_given_stops_the_start(cluster, daemon):
    asked = {
        "hadoop.security.authorization": True,
        "hadoop.rpc.protection": "privacy",
        "yarn.http.policy": "HTTPS_ONLY",
    }
    cluster.yarn |= asked
    cluster.write_conf()
    errors = refusal(cluster, daemon)
    assert [key for key in asked if key not in errors] == []


@pytest.mark.parametrize("daemon", DAEMONS)
def test_a_missing_folder_stops_the_start(cluster, daemon):
    run = cluster.heddle(daemon, "--config", cluster.dir / "absent")
    assert run.returncode == 1
    assert "absent: cannot read the configuration folder" in run.stderr


def test_each_daemon_reports_its_own_keys_that_are_not_honoured(cluster):
    keys = ["yarn.resourcemanager.no-such-key", "yarn.nodemanager.no-such-key", "dfs.replication"]
    cluster.yarn |= dict.fromkeys(keys, 1)
    cluster.start()
    manager, node = cluster.daemons
    assert [manager.log().count(key) for key in keys] == [1, 0, 0]
    assert [node.log().count(key) for key in keys] == [0, 1, 0]
    assert "yarn.resourcemanager.address" not in manager.log()


def test_env_scripts_reach_the_settings(cluster):
    (cluster.conf / "hadoop-env.sh").write_text("first=etl\n")
    (cluster.conf / "yarn-env.sh").write_text('export QUEUE_NAME="$first"\n')
    cluster.capacity = {
        f"{QUEUE}.queues": "${env.QUEUE_NAME}",
        f"{QUEUE}.etl.capacity": "${env.UNSET_SHARE:-100}",
    }
    cluster.start_manager()
    [queue] = cluster.rest("scheduler")["scheduler"]["schedulerInfo"]["queues"]["queue"]
    assert queue["queuePath"] == "root.etl"
