"""A node starts only what the manager granted, once, for the application that it was granted to."""

import getpass
import hmac
import time

import pytest

from support.cluster import wait_for
from support.master import Master, launch_context, prepare_for_masters
from support.wire import CONTAINERS, TRACKER, Connection, RemoteError, message_class

TRUE = launch_context("true")


@pytest.fixture
def master(cluster):
    prepare_for_masters(cluster)
    cluster.start()
    return Master(cluster)


def master_keys(cluster):
    """What the manager tells any node that registers."""
    tracker, node = cluster.connect(TRACKER), {"host": "127.0.0.1", "port": 1}
    size = {"memory": 1024, "virtual_cores": 1}
    reply = tracker.call("registerNodeManager", node_id=node, resource=size, nm_version="3.5.0")
    tracker.call("unRegisterNodeManager", node_id=node)
    return reply.container_token_master_key.bytes, reply.nm_token_master_key.bytes


def rewrite(token, kind, key=None, **changes):
    """Changes what a token says, and signs it again if there is a key."""
    identifier = message_class(kind).FromString(token.identifier)
    identifier.MergeFrom(message_class(kind)(**changes))
    token.identifier = identifier.SerializeToString()
    if key:
        token.password = hmac.digest(key, token.identifier, "sha1")


def test_a_container_token_is_checked(cluster, master):
    container = master.grant()
    key, _ = master_keys(cluster)
    token = container.message.container_token
    genuine = token.SerializeToString()
    for signing_key, changes, cause in [
        (None, {"appSubmitter": "someone-else"}, "InvalidToken.*forged"),
        (b"guess", {}, "InvalidToken.*forged"),
        (key, {"masterKeyId": 12345}, "InvalidToken"),
        (key, {"nmHostAddr": "127.0.0.1:1"}, "InvalidToken.*is for node"),
        (key, {"expiryTimeStamp": int(time.time() * 1000) - 1000}, "expired"),
        (key, {"rmIdentifier": 1}, "earlier ResourceManager"),
        (key, {"appSubmitter": ".."}, "cannot be the name of a folder"),
    ]:
        rewrite(token, "ContainerTokenIdentifier", signing_key, **changes)
        with pytest.raises(RemoteError, match=cause):
            master.launch(container, TRUE)
        token.ParseFromString(genuine)

    master.launch(container, TRUE)
    assert master.wait(container).exit_status == 0


def test_a_grant_is_used_once_even_after_its_application_has_gone(master):
    container = master.start("true")
    master.wait(container)
    with pytest.raises(RemoteError, match="relaunch"):
        master.launch(container, TRUE)
    master.finish()
    wait_for("the application's folder to go", lambda: not container.work.parent.exists())
    with pytest.raises(RemoteError, match="relaunch"):
        master.launch(container, TRUE)


def test_a_node_token_is_checked(cluster, master):
    container = master.grant()
    _, key = master_keys(cluster)
    port = container.node.port
    with pytest.raises((RemoteError, ConnectionError)):
        Connection(port, CONTAINERS, getpass.getuser()).call("getContainerStatuses")

    token = master.node_tokens[port]
    rewrite(token, "NMTokenIdentifier", appSubmitter="someone-else")
    with pytest.raises(RemoteError):
        master.launch(container, TRUE)
    rewrite(token, "NMTokenIdentifier", key, nodeId={"port": 1})
    with pytest.raises(RemoteError, match="is for node"):
        master.launch(container, TRUE)
    rewrite(token, "NMTokenIdentifier", key, nodeId={"port": port})
    master.launch(container, TRUE)


def test_a_master_reaches_only_its_own_containers(cluster, master):
    running, unused = master.start("echo ready; sleep 600"), master.grant()
    running.wait_for_output()
    other = Master(cluster)
    own = other.grant()
    wanted = running.message.id
    for attempt in [
        lambda: other.launch(unused, TRUE),
        lambda: other.stop(running),
        lambda: other.call(running, "getContainerStatuses", container_id=[wanted]),
        lambda: other.call(running, "signalToContainer", container_id=wanted, command=3),
    ]:
        with pytest.raises(RemoteError, match="Unauthorized"):
            attempt()
    assert cluster.processes_inside(running.work)

    with pytest.raises(RemoteError, match="is not handled by this NodeManager"):
        other.stop(own)
    with pytest.raises(RemoteError, match="restartContainer"):
        other.call(own, "restartContainer")


def test_containers_start_and_stop_across_key_rolls_and_a_restart(cluster):
    prepare_for_masters(cluster)
    cluster.yarn |= {
        "yarn.nm.liveness-monitor.expiry-interval-ms": 1200,
        "yarn.resourcemanager.container-tokens.master-key-rolling-interval-secs": 4,
        "yarn.resourcemanager.nm-tokens.master-key-rolling-interval-secs": 4,
    }
    cluster.start()
    early = Master(cluster)
    old = early.start("echo ready; sleep 600")
    old.wait_for_output()
    keys = set()

    def rolled_twice():
        fresh = Master(cluster)
        assert fresh.run("echo fine") == "fine\n"
        fresh.finish()
        token = fresh.node_tokens[old.node.port]
        keys.add(message_class("NMTokenIdentifier").FromString(token.identifier).keyId)
        time.sleep(0.5)
        return len(keys) == 3

    wait_for("two key rolls", rolled_twice)
    cluster.daemons[-1].kill()
    cluster.start_node("node1").wait_for_ports([old.node.port])
    early.stop(old)
    assert early.wait(old).exit_status == -105
