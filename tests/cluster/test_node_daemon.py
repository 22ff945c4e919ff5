"""The node as a daemon: how it starts, stops, and follows its manager."""

import os
import re

import pytest

from support.cluster import free_port, wait_for
from support.master import Master, prepare_for_masters
from support.programs import hadoop_yarn


def start_sleeper(cluster):
    master = Master(cluster)
    container = master.start("echo ready; sleep 600")
    container.wait_for_output()
    return master, container


def test_a_node_without_a_size_offers_the_machines(cluster):
    cluster.start_manager()
    unset = {f"yarn.nodemanager.resource.{name}": None for name in ("memory-mb", "cpu-vcores")}
    node = cluster.start_node(
        yarn=unset | {"yarn.nodemanager.resource.system-reserved-memory-mb": 7}
    )
    cluster.wait_for_nodes(1)
    metrics = cluster.rest("metrics")["clusterMetrics"]
    physical_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") >> 20
    assert 0 < metrics["totalMB"] <= physical_mb - 7
    assert 0 < metrics["totalVirtualCores"] <= len(os.sched_getaffinity(0))
    assert re.search(rf"offers .* {metrics['totalVirtualCores']} vcore.*the machine", node.log())


@pytest.mark.parametrize("java", [False, True], ids=["heddle", "hadoop"])
def test_a_node_waits_for_its_manager_comes_back_to_it_and_takes_its_leave(cluster, java):
    prepare_for_masters(cluster)
    cluster.yarn["yarn.resourcemanager.recovery.enabled"] = False
    program = hadoop_yarn() if java else None
    node = cluster.start_node()
    wait_for("the node to miss its manager", lambda: "will be tried" in node.log())
    manager = cluster.start_manager(program)
    cluster.wait_for_nodes(1)
    _, orphan = start_sleeper(cluster)

    manager.kill()
    cluster.start_manager(program)
    cluster.wait_for_nodes(1)
    # The new manager does not know the application, and says so.
    wait_for("the old application to go", lambda: not orphan.work.parent.exists())
    master, container = start_sleeper(cluster)

    assert node.stop() == 0
    assert cluster.processes_inside(container.node.local) == []
    assert not container.work.parent.exists()
    assert master.wait(container).exit_status == -100
    wait_for("the leave", lambda: cluster.rest("metrics")["clusterMetrics"]["shutdownNodes"] == 1)


def test_without_recovery_a_node_clears_away_what_a_killed_one_left(cluster):
    prepare_for_masters(cluster)
    cluster.yarn["yarn.nodemanager.recovery.enabled"] = False
    cluster.start_manager()
    node = cluster.start_node()
    cluster.wait_for_nodes(1)
    master, container = start_sleeper(cluster)
    node.kill()
    assert cluster.processes_inside(container.work)

    cluster.start_node()
    assert master.wait(container).exit_status == -100
    assert cluster.processes_inside(container.node.local) == []
    assert not container.work.parent.exists()
    wait_for("the files to go", lambda: not any((container.node.local / "nmPrivate").iterdir()))
    assert container.output() == "ready\n"
    assert master.run("echo fine") == "fine\n"


def test_a_second_node_on_the_same_folders_does_not_start(cluster):
    prepare_for_masters(cluster)
    cluster.start()
    _, container = start_sleeper(cluster)
    second = cluster.start_node(
        "second", yarn={"yarn.nodemanager.local-dirs": container.node.local}
    )
    assert second.wait() != 0
    assert "another node is using" in second.log()
    assert cluster.processes_inside(container.work)


def test_a_node_that_the_manager_turns_away_exits(cluster):
    (cluster.dir / "excluded").write_text("127.0.0.1\n")
    cluster.yarn["yarn.resourcemanager.nodes.exclude-path"] = cluster.dir / "excluded"
    cluster.start_manager(hadoop_yarn())
    node = cluster.start_node()
    assert node.wait() != 0
    assert "told this node to shut down: Disallowed NodeManager" in node.log()


def test_a_node_does_not_listen_beyond_loopback_unless_networks_are_trusted(cluster):
    address = {"yarn.nodemanager.address": f"0.0.0.0:{free_port()}"}
    node = cluster.start_node(yarn=address | {"yarn.nodemanager.bind-host": "0.0.0.0"})
    assert node.wait() != 0
    assert "heddle.security.trusted-networks" in node.log()
