"""A real ZooKeeper server, from Hadoop's jars."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from kazoo.client import KazooClient  # type: ignore[import-untyped]

from support.cluster import Cluster, Daemon, Settings, free_port, wait_for
from support.programs import hadoop_yarn

_MAIN = "org.apache.zookeeper.server.ZooKeeperServerMain"
# Sessions may be short or long, and a write does not wait for the disk.
FOR_TESTS = {"tickTime": 500, "maxSessionTimeout": 3_600_000, "forceSync": "no"}


@dataclass
class ZooKeeper:
    port: int
    daemon: Daemon

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"


def _is_serving(port: int) -> bool:
    """It listens before it serves, and may never answer those who come in between."""
    with socket.create_connection(("127.0.0.1", port), 1) as connection:
        connection.sendall(b"srvr")
        return b"Zookeeper version" in connection.recv(4096)


def start_zookeeper(cluster: Cluster, more: Settings | None = None) -> ZooKeeper:
    port = free_port()
    settings = {
        "dataDir": cluster.dir / "zookeeper",
        "clientPort": port,
        "clientPortAddress": "127.0.0.1",
        "admin.enableServer": "false",
        **(more or {}),
    }
    file = cluster.dir / "zoo.cfg"
    file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    daemon = cluster.spawn("zookeeper", hadoop_yarn(), _MAIN, file)
    wait_for("ZooKeeper", lambda: _is_serving(port), 120)
    return ZooKeeper(port, daemon)


@contextmanager
def client_of(zookeeper: ZooKeeper, **options: Any) -> Iterator[Any]:
    client = KazooClient(zookeeper.address, timeout=60, **options)
    client.start(60)
    try:
        yield client
    finally:
        client.stop()
        client.close()


def znodes_under(client: Any, path: str) -> dict[str, bytes]:
    """By path, parents first."""
    found = {path: client.get(path)[0] or b""}
    for name in sorted(client.get_children(path)):
        found |= znodes_under(client, f"{path}/{name}")
    return found
