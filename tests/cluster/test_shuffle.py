"""The shuffle's protocol and its refusals. tests/engines has it serve real reducers."""

import base64
import hmac
import http.client
import os
import socket
import struct
import zlib
from contextlib import closing

import pytest

from support.cluster import wait_for
from support.master import Master, launch_context, prepare_for_masters
from support.network import HERE, private_wire
from support.wire import RemoteError

SECRET = b"the job's secret"
PARTS = [b"for the first reducer", b"x" * 3_000_000]


def sign(text, secret=SECRET):
    return base64.b64encode(hmac.digest(secret, text.encode(), "sha1")).decode()


def write_output(folder, index_folder=None):
    rows = struct.pack(">6q", 0, 7, len(PARTS[0]), len(PARTS[0]), 9, len(PARTS[1]))
    for place in (folder, index_folder or folder):
        place.mkdir(parents=True, exist_ok=True)
    (folder / "file.out").write_bytes(b"".join(PARTS))
    checksum = struct.pack(">q", zlib.crc32(rows))
    ((index_folder or folder) / "file.out.index").write_bytes(rows + checksum)


class Job:
    """An application that has told a node its secret."""

    def __init__(self, cluster, user=""):
        cluster.yarn["yarn.nodemanager.aux-services"] = "mapreduce_shuffle, spark_shuffle"
        cluster.mapred["mapreduce.shuffle.port"] = 0
        prepare_for_masters(cluster)
        cluster.start_manager()
        disks = [cluster.dir / "node/local", cluster.dir / "node/local2"]
        self.node = cluster.start_node(
            yarn={"yarn.nodemanager.local-dirs": f"{disks[0]},{disks[1]}"}
        )
        cluster.wait_for_nodes(1)
        self.master = Master(cluster, user)
        self.container = container = self.master.grant()
        token = b"".join(bytes([len(item)]) + item for item in (b"id", SECRET, b"kind", b""))
        context = launch_context("echo $NM_AUX_SERVICE_mapreduce_shuffle")
        request = {
            "container_token": container.message.container_token,
            "container_launch_context": context
            | {"service_data": [{"key": "mapreduce_shuffle", "value": token}]},
        }
        reply = self.master.call(container, "startContainers", start_container_request=[request])
        (service,) = reply.services_meta_data
        assert service.key == "mapreduce_shuffle"
        assert base64.b64decode(container.wait_for_output()) == service.value
        (self.port,) = struct.unpack(">i", service.value)
        self.id = container.application.replace("application", "job")
        own = f"usercache/{container.user}/appcache/{container.application}/output"
        self.outputs = [disk / own for disk in disks]

    def connect(self, host="127.0.0.1"):
        return closing(http.client.HTTPConnection(host, self.port, timeout=30))

    def fetch(self, query, connection=None, **headers):
        if not connection:
            with self.connect() as fresh:
                return self.fetch(query, fresh, **headers)
        target = f"/mapOutput?job={self.id}&{query}"
        usual = {"name": "mapreduce", "version": "1.0.0", "UrlHash": sign(f"{self.port}{target}")}
        connection.request("GET", target, headers=usual | headers)
        reply = connection.getresponse()
        if reply.status == 200:
            assert reply.headers["ReplyHash"] == sign(usual["UrlHash"])
        return reply.status, reply.read(), reply.headers


def test_segments_come_from_any_disk_and_a_connection_is_kept_on_request(cluster):
    job = Job(cluster)
    write_output(job.outputs[0] / "m1")
    write_output(job.outputs[1] / "m2", job.outputs[0] / "m2")
    status, body, headers = job.fetch("reduce=0&map=m1,m2")
    rest = bytes([len(PARTS[0]), 7, 0]) + PARTS[0]
    assert (status, body) == (200, b"\x02m1" + rest + b"\x02m2" + rest)
    assert (headers["name"], headers["version"]) == ("mapreduce", "1.0.0")
    assert headers["Connection"] == "close"
    with job.connect() as connection:
        sockets = set()
        for _ in range(2):
            _, body, headers = job.fetch("reduce=1&map=m2&keepAlive=true", connection)
            assert body == b"\x02m2\x8d" + len(PARTS[1]).to_bytes(3, "big") + b"\x09\x01" + PARTS[1]
            assert headers["Keep-Alive"] == "timeout=5"
            sockets.add(connection.sock.getsockname())
        assert len(sockets) == 1
    job.master.finish()
    wait_for("the job to be forgotten", lambda: job.fetch("reduce=0&map=m1")[0] == 401)


def test_what_is_refused(cluster):
    job = Job(cluster)
    good = "reduce=0&map=m1"
    write_output(job.outputs[0] / "m1")
    write_output(cluster.dir / "outside")
    target = f"/mapOutput?job={job.id}&{good}"
    for signature in ["", "?", sign(f"{job.port}{target}", b"other"), sign(f"1{target}")]:
        assert job.fetch(good, UrlHash=signature)[0] == 401
    assert job.fetch("reduce=1&map=m1", UrlHash=sign(f"{job.port}{target}"))[0] == 401
    assert job.fetch(good, version="2.0.0")[0] == 400
    outside = "../" * 7 + "outside"
    for maps in ["..", outside, outside.replace("/", "%2F"), "m1%00", "", ",".join(["m1"] * 257)]:
        assert job.fetch(f"reduce=0&map={maps}")[0] == 400, maps
    for query in ["map=m1", "reduce=-1&map=m1", f"{good}&reduce=0", f"{good}&job={job.id}"]:
        assert job.fetch(query)[0] == 400, query

    for name in ("linked-file", "bad-sum", "short"):
        write_output(job.outputs[1] / name)
    (job.outputs[1] / "linked-folder").symlink_to(cluster.dir / "outside")
    (job.outputs[1] / "linked-file/file.out").unlink()
    (job.outputs[1] / "linked-file/file.out").symlink_to(cluster.dir / "outside/file.out")
    (job.outputs[1] / "bad-sum/file.out.index").write_bytes(b"\1" * 56)
    (job.outputs[1] / "short/file.out").write_bytes(b"x")
    for query, cause in [
        ("reduce=0&map=linked-folder", b"cannot open"),
        ("reduce=0&map=linked-file", b"cannot open"),
        ("reduce=0&map=m1,missing", b"no local directory has"),
        ("reduce=0&map=bad-sum", b"wrong checksum"),
        ("reduce=0&map=short", b"shorter than its index"),
        ("reduce=2&map=m1", b"has 2 partitions"),
    ]:
        status, body, _ = job.fetch(query)
        assert status == 500 and cause in body, (query, body)
    assert job.fetch(good)[0] == 200

    assert "lacks the auxiliary service spark_shuffle" in job.node.log()
    container = job.master.grant()
    for name, cause in [
        ("spark_shuffle", "auxService:spark_shuffle does not exist"),
        ("mapreduce_shuffle", "job token for mapreduce_shuffle cannot be read"),
    ]:
        with pytest.raises(RemoteError, match=cause):
            job.master.launch(container, {"service_data": [{"key": name, "value": b"\x09"}]})


def test_outputs_are_read_with_the_rights_of_the_user(cluster, alice):
    job = Job(cluster, alice.name)
    write_output(job.outputs[0] / "m1")
    assert job.fetch("reduce=0&map=m1")[0] == 200
    (job.outputs[0] / "m1/file.out").chmod(0o600)  # it is root's
    status, body, _ = job.fetch("reduce=0&map=m1")
    assert status == 500 and b"Permission denied" in body


@pytest.mark.parametrize(("trusted", "status"), [("192.0.2.0/24", 200), ("198.51.100.0/24", 403)])
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make network namespaces")
def test_another_machine_is_served_only_from_a_trusted_network(cluster, trusted, status):
    cluster.yarn["heddle.security.trusted-networks"] = trusted
    cluster.yarn["yarn.nodemanager.bind-host"] = "0.0.0.0"
    with private_wire() as wire:
        job = Job(cluster)
        write_output(job.outputs[0] / "m1")
        with wire.from_there(), job.connect(HERE) as connection:
            assert job.fetch("reduce=0&map=m1", connection)[0] == status


def test_callers_past_the_limit_are_told_to_come_back(cluster):
    cluster.mapred["mapreduce.shuffle.max.connections"] = 1
    job = Job(cluster)
    write_output(job.outputs[0] / "m1")
    with socket.create_connection(("127.0.0.1", job.port)):
        status, _, headers = job.fetch("reduce=0&map=m1")
        assert (status, headers["Retry-After"]) == (429, "1000")
    wait_for("room", lambda: job.fetch("reduce=0&map=m1")[0] == 200)


def test_a_site_that_wants_an_encrypted_shuffle_is_refused(cluster):
    cluster.yarn["yarn.nodemanager.aux-services"] = "mapreduce_shuffle"
    cluster.mapred["mapreduce.shuffle.ssl.enabled"] = True
    node = cluster.start_node()
    assert node.wait() == 1
    assert "mapred-site.xml:2" in node.log() and "no HTTPS" in node.log()


def test_outputs_are_served_on_the_same_port_after_a_crash_of_the_node(cluster):
    job = Job(cluster)
    write_output(job.outputs[1] / "map")
    job.master.wait(job.container)
    job.node.kill()
    disks = ",".join(str(output.parents[4]) for output in reversed(job.outputs))
    cluster.start_node(yarn={"yarn.nodemanager.local-dirs": disks}).wait_for_ports([job.port])
    status, body, _ = job.fetch("reduce=0&map=map")
    assert status == 200 and body.endswith(PARTS[0])
