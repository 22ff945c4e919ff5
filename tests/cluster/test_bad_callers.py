"""Broken frames and bad tokens get an error or a closed connection, and the daemons go on."""

import copy
import socket
import struct
from collections.abc import Iterator
from typing import Any

import pytest

from support.cluster import Cluster, wait_for
from support.wire import CLIENT, CONTAINERS, MASTER, RemoteError, message_class

PREAMBLE = b"hrpc\x09\x00\xdf"


@pytest.fixture(scope="module")
def shared() -> Iterator[Cluster]:
    with Cluster() as cluster:
        cluster.core["heddle.rpc.stall-timeout"] = "1s"
        cluster.capacity["yarn.scheduler.capacity.maximum-am-resource-percent"] = 1
        cluster.start()
        yield cluster
        assert cluster.heddle("run", "--", "echo", "alive").stdout == "[0] alive\n"
        assert not cluster.stop()


def unmanaged_token(cluster: Cluster) -> Any:
    client = cluster.connect(CLIENT)
    application = client.call("getNewApplication").application_id
    context = {"application_id": application, "unmanaged_am": True, "am_container_spec": {}}
    client.call("submitApplication", application_submission_context=context)

    def token() -> Any:
        report = client.call("getApplicationReport", application_id=application).application_report
        return report.am_rm_token if report.HasField("am_rm_token") else None

    return wait_for("the master's token", token)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", b"Hadoop RPC version 9"),
        (PREAMBLE + struct.pack(">I", 2**31), b"past the limit"),
        (PREAMBLE + struct.pack(">I", 3) + b"\xff\xff\xff", b"malformed"),
        (PREAMBLE + struct.pack(">I", 100) + b"half", b"took too long"),
    ],
    ids=["http", "oversized", "malformed", "stalled"],
)
def test_every_rpc_port_ends_a_broken_conversation(
    shared: Cluster, sent: bytes, answer: bytes
) -> None:
    ports = [port for name, port in shared.ports.items() if name != "webapp"]
    peers = [
        socket.create_connection(("127.0.0.1", p), 30) for p in (*ports, shared.nodes["node1"].port)
    ]
    for peer in peers:
        peer.sendall(sent)
    for peer in peers:
        with peer, peer.makefile("rb") as stream:
            assert answer in stream.read()


def test_a_method_that_is_not_built_is_named(shared: Cluster) -> None:
    client = shared.connect(CLIENT)
    with pytest.raises(RemoteError, match=r"RpcNoSuchMethodException.*getNewReservation"):
        client.call("getNewReservation")
    assert client.call("getClusterMetrics").cluster_metrics.num_node_managers == 1


def test_token_ports_take_no_names(shared: Cluster) -> None:
    with pytest.raises(RemoteError, match="AccessControlException"):
        shared.connect(MASTER).call("allocate")
    with pytest.raises(RemoteError, match="AccessControlException"):
        shared.connect(CONTAINERS, port=shared.nodes["node1"].port).call("startContainers")


def test_a_masters_token_is_good_for_its_own_attempt_alone(shared: Cluster) -> None:
    token = unmanaged_token(shared)
    forged = copy.deepcopy(token)
    identifier = message_class("AMRMTokenIdentifier").FromString(token.identifier)
    identifier.appAttemptId.application_id.id += 1
    forged.identifier = identifier.SerializeToString()
    with pytest.raises(RemoteError, match="InvalidToken"):
        shared.connect(MASTER, token=forged)
    with pytest.raises(RemoteError, match="InvalidToken"):
        shared.connect(CONTAINERS, token=token, port=shared.nodes["node1"].port)
    assert shared.connect(MASTER, token=token).call("registerApplicationMaster").queue


def test_a_masters_token_follows_the_keys_and_the_old_one_expires(cluster: Cluster) -> None:
    cluster.yarn["yarn.resourcemanager.am-rm-tokens.master-key-rolling-interval-secs"] = 7
    cluster.yarn["yarn.am.liveness-monitor.expiry-interval-ms"] = 2000
    cluster.start_manager()
    first = latest = unmanaged_token(cluster)
    master = cluster.connect(MASTER, token=first)
    master.call("registerApplicationMaster")
    response_id = 0

    def first_is_refused() -> bool:
        nonlocal response_id, latest
        response = master.call("allocate", response_id=response_id)
        response_id = response.response_id
        latest = response.am_rm_token if response.HasField("am_rm_token") else latest
        try:
            cluster.connect(MASTER, token=first).close()
        except RemoteError as error:
            return "expired" in error.text
        return False

    wait_for("the first token to expire", first_is_refused)
    assert cluster.connect(MASTER, token=latest).call("allocate", response_id=response_id)
