"""Changing the size of a running container."""

import pytest

from support.cluster import wait_for
from support.master import Master, launch_context, prepare_for_masters
from support.programs import QUICK_JVM, TESTS, hadoop_home, hadoop_yarn
from support.wire import RemoteError


def update(container, kind, memory, version=0):
    return {
        "container_id": container.message.id,
        "container_version": version,
        "update_type": kind,
        "capability": {"memory": memory, "virtual_cores": 1},
    }


def resize(master, request):
    """The container as it has become."""
    rows = master.allocate(update_requests=[request]).updated_containers
    (row,) = rows or wait_for("the new size", lambda: master.allocate().updated_containers)
    return row.container


def size_on_node(master, container):
    reply = master.call(container, "getContainerStatuses", container_id=[container.message.id])
    return reply.status[0].capability.memory


def allocated_mb(cluster):
    return cluster.rest("metrics")["clusterMetrics"]["allocatedMB"]


@pytest.fixture
def master(cluster):
    prepare_for_masters(cluster)
    cluster.start()
    return Master(cluster)


def test_hadoops_clients_grow_and_shrink_a_container(cluster):
    prepare_for_masters(cluster)
    cluster.start()
    path = f"{cluster.conf}:{hadoop_home()}/share/hadoop/common/lib/*"
    done = cluster.run("java", *QUICK_JVM.split(), "-cp", path, TESTS / "support/Resizer.java")
    assert done.stdout.splitlines() == [
        "INCREASE_RESOURCE 3072 version 1",
        "the node has 3072",
        "DECREASE_RESOURCE 2048 version 2",
        "the node has 2048",
    ], done.stderr
    assert allocated_mb(cluster) == 2048


def test_hadoops_node_takes_our_new_sizes(cluster):
    prepare_for_masters(cluster)
    cluster.start_manager()
    cluster.start_node(program=hadoop_yarn())
    cluster.wait_for_nodes(1)
    master = Master(cluster)
    container = master.start("echo up; sleep 600")
    container.wait_for_output()
    grown = resize(master, update(container, "INCREASE_RESOURCE", 3072))
    master.call(container, "updateContainer", update_container_token=[grown.container_token])
    wait_for("the increase", lambda: size_on_node(master, container) == 3072)
    resize(master, update(container, "DECREASE_RESOURCE", 2048, version=1))
    wait_for("the decrease", lambda: size_on_node(master, container) == 2048)


def test_our_node_confirms_an_increase_to_hadoops_manager(cluster):
    prepare_for_masters(cluster)
    cluster.extra_env["HADOOP_LOG_LEVEL"] = "DEBUG"
    manager = cluster.start_manager(hadoop_yarn())
    cluster.start_node()
    cluster.wait_for_nodes(1)
    master = Master(cluster)
    container = master.start("echo up; sleep 600")
    wait_for("it to run", lambda: "from ACQUIRED to RUNNING" in manager.log())
    grown = resize(master, update(container, "INCREASE_RESOURCE", 3072))
    master.call(container, "updateContainer", update_container_token=[grown.container_token])
    wait_for("the confirmation", lambda: "NM_DONE_CHANGE_RESOURCE" in manager.log())
    resize(master, update(container, "DECREASE_RESOURCE", 2048, version=1))
    wait_for("the decrease", lambda: size_on_node(master, container) == 2048)


def test_an_increase_waits_for_room(cluster, master):
    first, second = master.start("sleep 600"), master.start("sleep 600")
    reply = master.allocate(update_requests=[update(first, "INCREASE_RESOURCE", 8192)])
    assert not reply.updated_containers
    reply = master.allocate(update_requests=[update(first, "INCREASE_RESOURCE", 4096)])
    assert [error.reason for error in reply.update_errors] == ["UPDATE_OUTSTANDING_ERROR"]

    master.stop(second)
    (row,) = wait_for("the increase", lambda: master.allocate().updated_containers)
    assert row.container.resource.memory == allocated_mb(cluster) == 8192


def test_the_manager_gives_a_reason_for_each_refusal(cluster, master):
    container = master.start("sleep 600")
    unknown = update(container, "INCREASE_RESOURCE", 2048)
    unknown["container_id"] = {"app_attempt_id": container.message.id.app_attempt_id, "id": 99}
    for request, reason in [
        (unknown, "INVALID_CONTAINER_ID"),
        (update(container, "INCREASE_RESOURCE", 2048, 7), "INCORRECT_CONTAINER_VERSION_ERROR"),
        (update(container, "INCREASE_RESOURCE", 9000), "RESOURCE_OUTSIDE_ALLOWED_RANGE"),
        (update(container, "DECREASE_RESOURCE", 2048), "RESOURCE_OUTSIDE_ALLOWED_RANGE"),
        (update(container, "DECREASE_RESOURCE", -1), "RESOURCE_OUTSIDE_ALLOWED_RANGE"),
        (update(container, "DEMOTE_EXECUTION_TYPE", 1024), "only guaranteed containers"),
    ]:
        (error,) = master.allocate(update_requests=[request]).update_errors
        assert reason in error.reason
        assert error.update_request.capability.memory == request["capability"]["memory"]
    assert allocated_mb(cluster) == 1024


def test_the_node_takes_each_token_once_and_only_from_its_owner(cluster, master):
    container = master.start("sleep 600")
    token = resize(master, update(container, "INCREASE_RESOURCE", 2048)).container_token
    forged = {"identifier": token.identifier, "password": b"x" * 20, "kind": "k", "service": "s"}
    with pytest.raises(RemoteError, match="InvalidToken"):
        master.call(container, "updateContainer", update_container_token=[forged])
    other = Master(cluster)
    with pytest.raises(RemoteError, match="Unauthorized"):
        other.call(other.grant(), "updateContainer", update_container_token=[token])
    assert size_on_node(master, container) == 1024

    master.call(container, "increaseContainersResource", increase_containers=[token])
    assert size_on_node(master, container) == 2048
    for old in (token, container.message.container_token):
        with pytest.raises(RemoteError, match=r"update version \[1\]"):
            master.call(container, "updateContainer", update_container_token=[old])

    master.stop(container)
    master.wait(container)
    container.message.container_token.CopyFrom(token)
    with pytest.raises(RemoteError, match="relaunch"):
        master.launch(container, launch_context("true"))
