"""Starts the daemons of Heddle or of Hadoop, on loopback and in a scratch folder."""

import getpass
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar
from xml.sax.saxutils import escape

from support.accounts import Account
from support.programs import QUICK_JVM, hadoop_home, hadoop_yarn, java_home, under_test
from support.wire import ADMIN, CLIENT, MASTER, TRACKER, Connection

T = TypeVar("T")
Settings = Mapping[str, object]
Finished = subprocess.CompletedProcess[str]

ONE_QUEUE = {
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": 100,
}
_ADDRESS_KEYS = {
    "client": "yarn.resourcemanager.address",
    "scheduler": "yarn.resourcemanager.scheduler.address",
    "resource-tracker": "yarn.resourcemanager.resource-tracker.address",
    "admin": "yarn.resourcemanager.admin.address",
    "webapp": "yarn.resourcemanager.webapp.address",
}
_PORT_OF = {CLIENT: "client", MASTER: "scheduler", TRACKER: "resource-tracker", ADMIN: "admin"}
_SANITIZER_REPORT = re.compile(r"(?:ERROR|WARNING): \w+Sanitizer|: runtime error: ")
_handed_out: set[int] = set()


class Final(str):
    """A value that is written with <final>true</final>."""


def free_port() -> int:
    """A port below the ephemeral range, so that no outgoing connection takes it meanwhile."""
    # Tests that run side by side draw from different ports.
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    while True:
        port = random.SystemRandom().randrange(15000 + worker, 32000, workers)
        if port not in _handed_out:
            with socket.socket() as probe, suppress(OSError):
                probe.bind(("127.0.0.1", port))
                _handed_out.add(port)
                return port


def write_xml(path: Path, settings: Settings) -> None:
    """A setting whose value is None is left out."""

    def row(key: str, value: object) -> str:
        text = str(value).lower() if isinstance(value, bool) else escape(str(value))
        final = "<final>true</final>" if isinstance(value, Final) else ""
        return f"  <property><name>{key}</name><value>{text}</value>{final}</property>\n"

    rows = "".join(row(key, value) for key, value in settings.items() if value is not None)
    path.write_text(f"<configuration>\n{rows}</configuration>\n")


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 60) -> T:
    """Returns the probe's first true value. An OSError counts as "not yet"."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := probe():
                return found
        time.sleep(0.02)
    raise TimeoutError(f"waited {seconds:.0f} s for {what}")


def get_json(url: str) -> Any:
    request = urllib.request.Request(url, headers={"Accept": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        request, timeout=30
    ) as reply:
        return json.load(reply)


@dataclass
class Daemon:
    """A process in the background. Unless the test ends it, it must exit cleanly when told to."""

    name: str
    process: subprocess.Popen[bytes]
    log_path: Path
    is_java: bool
    accounted_for: bool = False
    farewell: signal.Signals = signal.SIGTERM  # stops it for good

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait(self, seconds: float = 60) -> int:
        """For an exit that the test expects. The test judges the status."""
        self.accounted_for = True
        return self.process.wait(seconds)

    def stop(self, how: signal.Signals | None = None) -> int:
        """For good, unless a signal is given. SIGTERM leaves a node's containers running."""
        self.process.send_signal(how or self.farewell)
        return self.wait()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def freeze(self) -> None:
        """Returns once all of its threads have stopped, which is later than the signal."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def wait_for_ports(self, ports: Iterable[int]) -> None:
        """Returns once it listens on them all, or has exited."""

        def settled() -> bool:
            if self.process.poll() is None:
                for port in ports:
                    socket.create_connection(("127.0.0.1", port), 1).close()
            return True

        wait_for(f"{self.name} to listen", settled, 120)


@dataclass
class NodePlace:
    """What a node keeps across restarts."""

    port: int
    web_port: int
    local: Path
    logs: Path


class Cluster:
    """Change `yarn`, `core` and `capacity` before starting a daemon, or call `write_conf` after.

    On exit it ends what it started and, unless $KEEP is set, removes its folder.
    """

    def __init__(self) -> None:
        self.dir = Path(tempfile.mkdtemp(prefix="heddle-test-"))
        self.dir.chmod(0o755)
        self.ports = {name: free_port() for name in _ADDRESS_KEYS}
        self.core: dict[str, object] = {"hadoop.tmp.dir": self.dir / "tmp"}
        self.hdfs: dict[str, object] = {}
        self.mapred: dict[str, object] = {}
        self.capacity: dict[str, object] = dict(ONE_QUEUE)
        self.yarn: dict[str, object] = {
            "yarn.resourcemanager.hostname": "127.0.0.1",
            **{key: f"127.0.0.1:{self.ports[name]}" for name, key in _ADDRESS_KEYS.items()},
            # Or all of Hadoop's managers on this machine share one.
            "yarn.node-attribute.fs-store.root-dir": f"file://{self.dir}/attributes",
            "yarn.resourcemanager.connect.max-wait.ms": 30000,
            "yarn.resourcemanager.connect.retry-interval.ms": 200,
            "heddle.node.allow-root": True,
        }
        self.extra_env: dict[str, str] = {}
        self.daemons: list[Daemon] = []
        self.nodes: dict[str, NodePlace] = {}
        self._connections = ExitStack()
        self.conf = self.write_conf()

    def write_conf(self, name: str = "conf", yarn: Settings | None = None) -> Path:
        conf = self.dir / name
        conf.mkdir(exist_ok=True)
        write_xml(conf / "core-site.xml", self.core)
        write_xml(conf / "hdfs-site.xml", self.hdfs)
        write_xml(conf / "yarn-site.xml", {**self.yarn, **(yarn or {})})
        write_xml(conf / "mapred-site.xml", self.mapred)
        write_xml(conf / "capacity-scheduler.xml", self.capacity)
        shutil.copy(hadoop_home() / "etc/log4j.properties", conf)
        return conf

    def env(self, conf: Path | None = None) -> dict[str, str]:
        parts = ("", "_COMMON", "_HDFS", "_YARN", "_MAPRED")
        return {
            "JAVA_HOME": str(java_home()),
            "HADOOP_OPTS": f"{QUICK_JVM} -Xmx512m",
            **os.environ,
            **{f"HADOOP{part}_HOME": str(hadoop_home()) for part in parts},
            "HADOOP_CONF_DIR": str(conf or self.conf),
            **self.extra_env,
        }

    def public_heddle(self) -> Path:
        """A copy that every account can run, wherever the checkout is."""
        folder = self.dir / "bin"
        if not folder.exists():
            folder.mkdir()
            for program in under_test().parent.glob("heddle*"):
                shutil.copy(program, folder)
        return folder / "heddle"

    def spawn(
        self, name: str, *command: Any, conf: Path | None = None, account: Account | None = None
    ) -> Daemon:
        """Runs a command in the background, with its output in NAME.log."""
        log_path = self.dir / f"{name}.log"
        with log_path.open("ab") as log:
            process = subprocess.Popen(
                [str(word) for word in command],
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._process_options(conf, account),
            )
        self.daemons.append(Daemon(name, process, log_path, is_java=command[0] == hadoop_yarn()))
        return self.daemons[-1]

    def run(
        self,
        *command: Any,
        timeout: float = 120,
        conf: Path | None = None,
        account: Account | None = None,
    ) -> Finished:
        return subprocess.run(
            [str(word) for word in command],
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
            **self._process_options(conf, account),
        )

    def heddle(self, *arguments: Any, account: Account | None = None) -> Finished:
        program = self.public_heddle() if account else under_test()
        return self.run(program, *arguments, account=account)

    def hadoop(self, *arguments: Any) -> Finished:
        """Runs Hadoop's own `yarn` command."""
        return self.run(hadoop_yarn(), *arguments)

    def connect(
        self, protocol: str, user: str = "", token: Any = None, port: int | None = None
    ) -> Connection:
        """To the manager, unless a port is given."""
        port = port or self.ports[_PORT_OF[protocol]]
        connection = Connection(port, protocol, user or getpass.getuser(), token)
        return self._connections.enter_context(closing(connection))

    def rest(self, path: str) -> Any:
        return get_json(f"http://127.0.0.1:{self.ports['webapp']}/ws/v1/cluster/{path}")

    def start_manager(self, program: Path | None = None, account: Account | None = None) -> Daemon:
        """Returns once the manager listens on all of its ports, or has exited."""
        self.write_conf()
        manager = self.spawn("manager", program or under_test(), "resourcemanager", account=account)
        manager.wait_for_ports(self.ports.values())
        return manager

    def kill_manager(self) -> None:
        """With SIGKILL."""
        next(daemon for daemon in reversed(self.daemons) if daemon.name == "manager").kill()

    def restart_manager(self) -> Daemon:
        self.kill_manager()
        return self.start_manager()

    def start_node(
        self,
        name: str = "node",
        program: Path | None = None,
        yarn: Settings | None = None,
        account: Account | None = None,
    ) -> Daemon:
        """A name that was started before keeps its ports and folders."""
        home = self.dir / name
        place = NodePlace(free_port(), free_port(), home / "local", home / "logs")
        place = self.nodes.setdefault(name, place)
        own = {
            "hostname": "127.0.0.1",
            "bind-host": "127.0.0.1",
            "address": f"127.0.0.1:{place.port}",
            "webapp.address": f"127.0.0.1:{place.web_port}",
            "localizer.address": f"127.0.0.1:{free_port()}",
            "local-dirs": place.local,
            "log-dirs": place.logs,
            "recovery.dir": home / "recovery",
            "resource.memory-mb": 8192,
            "resource.cpu-vcores": 8,
            "vmem-check-enabled": False,
            "disk-health-checker.max-disk-utilization-per-disk-percentage": 99,
        }
        settings = {f"yarn.nodemanager.{key}": value for key, value in own.items()}
        conf = self.write_conf(f"conf-{name}", {**settings, **self.yarn, **(yarn or {})})
        node = self.spawn(name, program or under_test(), "nodemanager", conf=conf, account=account)
        node.farewell = signal.SIGINT
        return node

    def crash_nodes(self) -> None:
        """Kills each of Heddle's nodes with SIGKILL, and starts it again as it was."""
        for node in [d for d in self.daemons if d.name in self.nodes and not d.accounted_for]:
            node.kill()
            conf = self.dir / f"conf-{node.name}"
            self.spawn(node.name, under_test(), "nodemanager", conf=conf).farewell = node.farewell

    def wait_for_nodes(self, count: int) -> None:
        def enough() -> bool:
            for daemon in self.daemons:
                if daemon.process.poll() and not daemon.accounted_for:
                    raise RuntimeError(f"{daemon.name} has exited")
            return bool(self.rest("metrics")["clusterMetrics"]["activeNodes"] >= count)

        wait_for(f"{count} nodes", enough, 120)

    def start(self, nodes: int = 1) -> None:
        """A manager, and the nodes "node1", "node2" and so on."""
        self.start_manager()
        for number in range(1, nodes + 1):
            self.start_node(f"node{number}")
        self.wait_for_nodes(nodes)

    def stop(self) -> list[str]:
        """Ends the daemons, the youngest first, and returns what went wrong with them."""
        self._connections.close()
        faults = []
        for daemon in reversed(self.daemons):
            if daemon.is_java:
                daemon.kill()
            elif not daemon.accounted_for:
                try:
                    if status := daemon.stop():
                        faults.append(f"{daemon.name} exited with status {status}")
                except subprocess.TimeoutExpired:
                    faults.append(f"{daemon.name} did not stop on {daemon.farewell.name}")
            daemon.kill()
            if _SANITIZER_REPORT.search(daemon.log()):
                faults.append(f"{daemon.name} has a sanitizer's report in its log")
        return faults

    def log_tails(self, lines: int = 40) -> dict[str, str]:
        """Of the daemons, and of the errors of the first few containers."""
        errors = sorted(self.dir.glob("*/logs/application_*/container_*/*err"))
        paths = [*self.dir.glob("*.log"), *[path for path in errors if path.stat().st_size][:6]]
        return {
            str(path.relative_to(self.dir)): "\n".join(
                path.read_text(errors="replace").splitlines()[-lines:]
            )
            for path in paths
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connections.close()
        for daemon in self.daemons:
            daemon.kill()
        wait_for("the cluster's processes and cgroups to go", self._clear_away)
        if os.environ.get("KEEP"):
            print(f"kept {self.dir}")
        else:
            shutil.rmtree(self.dir, ignore_errors=True)

    def processes_inside(self, folder: Path | None = None) -> list[int]:
        """Containers outlive a killed node. They are known by their working directory."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (entry / "cwd").readlink().is_relative_to(folder or self.dir):
                    found.append(int(entry.name))
        return [pid for pid in found if pid != os.getpid()]

    def cgroups(self) -> list[Path]:
        """Those that its nodes have made below this process's own, the innermost first."""
        mark = re.sub(r"[^A-Za-z0-9]", "-", f"{self.dir}/")
        homes: list[Path] = []
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            homes += Path("/sys/fs/cgroup", controllers, group.lstrip("/")).glob(f"heddle{mark}*")
        return [*(group for home in homes for group in home.glob("container_*")), *homes]

    def _clear_away(self) -> bool:
        """Whether nothing was left. A process may fork while the others are killed."""
        left = set(self.processes_inside())
        groups = self.cgroups()
        for group in groups:
            left |= {int(pid) for pid in (group / "cgroup.procs").read_text().split()}
        for pid in left:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for group in groups:
            group.rmdir()
        return not left and not groups

    def _process_options(self, conf: Path | None, account: Account | None) -> dict[str, Any]:
        identity = account.process_options() if account else {}
        return {"env": self.env(conf), "cwd": self.dir, "stdin": subprocess.DEVNULL, **identity}
