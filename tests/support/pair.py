"""A pair of managers, rm1 and rm2, of Heddle's or of Hadoop's."""

import socket
from contextlib import suppress
from pathlib import Path

from support.cluster import Cluster, Daemon, Settings, free_port, wait_for
from support.programs import under_test
from support.web import fetch

MANAGER = "yarn.resourcemanager."


def address_key(port: str, manager: str) -> str:
    return f"{MANAGER}{'' if port == 'client' else port + '.'}address.{manager}"


class Pair:
    """`cluster.ports`, and so `cluster.rest` and `connect`, follow `wait_for_leader`."""

    def __init__(self, cluster: Cluster, zookeeper: str, size: int = 2) -> None:
        self.cluster = cluster
        self.name = cluster.dir.name
        self.ports = {
            f"rm{number + 1}": {port: free_port() for port in cluster.ports}
            for number in range(size)
        }
        self.daemons: dict[str, Daemon] = {}
        for key in [key for key in cluster.yarn if key.startswith(MANAGER)]:
            if key.endswith(("address", "hostname")):
                del cluster.yarn[key]
        cluster.yarn |= {
            MANAGER + "ha.enabled": True,
            MANAGER + "ha.rm-ids": ",".join(self.ports),
            MANAGER + "cluster-id": self.name,
            MANAGER + "zk-address": zookeeper,
            # These three are for Hadoop's sake.
            MANAGER + "recovery.enabled": True,
            MANAGER + "store.class": (
                "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore"
            ),
            MANAGER + "zk-state-store.parent-path": f"/stores/{self.name}",
        }
        for manager, ports in self.ports.items():
            for name, port in ports.items():
                cluster.yarn[address_key(name, manager)] = f"127.0.0.1:{port}"

    @property
    def store(self) -> str:
        return f"/stores/{self.name}/heddle-state-{self.name}"

    def conf(self, manager: str, yarn: Settings | None = None) -> Path:
        self.cluster.write_conf()
        own = {MANAGER + "ha.id": manager, **(yarn or {})}
        return self.cluster.write_conf(f"conf-{manager}", own)

    def start(
        self, manager: str, program: Path | None = None, yarn: Settings | None = None
    ) -> Daemon:
        """Returns once it has a role, or has exited."""
        command = (program or under_test(), "resourcemanager")
        daemon = self.cluster.spawn(manager, *command, conf=self.conf(manager, yarn))
        self.daemons[manager] = daemon
        wait_for(f"{manager} to start", lambda: daemon.process.poll() or self.state(manager), 180)
        return daemon

    def start_both(self, program: Path | None = None) -> None:
        """rm1 leads, and rm2 has seen that."""
        self.start("rm1", program)
        self.wait_for_leader("rm1")
        self.start("rm2", program)
        self.wait_for_standby("rm2")

    def state(self, manager: str) -> str | None:
        info = fetch(self.ports[manager]["webapp"], "GET", "/ws/v1/cluster/info")
        return info.json()["clusterInfo"]["haState"] if info.status == 200 else None

    def wait_for_leader(self, manager: str) -> None:
        wait_for(f"{manager} to lead", lambda: self.state(manager) == "ACTIVE", 90)
        self.cluster.ports = self.ports[manager]

    def wait_for_standby(self, manager: str) -> None:
        """Until it knows the leader, and turns callers away."""
        ports = self.ports[manager]

        def redirects() -> bool:
            return "Location" in fetch(ports["webapp"], "GET", "/ws/v1/cluster/apps").headers

        wait_for(f"{manager} to stand by", redirects)
        with suppress(OSError), socket.create_connection(("127.0.0.1", ports["client"])) as caller:
            caller.recv(1)

    def fail_over(self, old: str, new: str) -> None:
        """With SIGKILL."""
        self.daemons[old].kill()
        self.wait_for_leader(new)
