"""An unmanaged application master, with which a test starts containers on real nodes."""

import getpass
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.cluster import Cluster, NodePlace, wait_for
from support.wire import CLIENT, CONTAINERS, MASTER, Connection, RemoteError, enum_name

Table = dict[str, Any]


def prepare_for_masters(cluster: Cluster) -> None:
    """Before the manager starts: nodes hear from it quickly, and many masters may run."""
    cluster.yarn["yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"] = 50
    cluster.capacity["yarn.scheduler.capacity.maximum-am-resource-percent"] = 1


def local_resource(path: Path, kind: str = "FILE", visibility: str = "APPLICATION") -> Table:
    return {
        "resource": {"scheme": "file", "port": -1, "file": str(path)},
        "size": path.stat().st_size,
        "timestamp": path.stat().st_mtime_ns // 1_000_000,
        "type": kind,
        "visibility": visibility,
    }


def launch_context(
    script: str, resources: Mapping[str, Table] | None = None, env: Mapping[str, str] | None = None
) -> Table:
    """Runs a bash script, with its output in the logs `stdout` and `stderr`."""
    command = f"exec bash -c {shlex.quote(script)}"
    for special in '\\"$`':  # The node puts the command between double quotes.
        command = command.replace(special, "\\" + special)
    return {
        "command": [command, "1><LOG_DIR>/stdout", "2><LOG_DIR>/stderr"],
        "localResources": [{"key": k, "value": v} for k, v in (resources or {}).items()],
        "environment": [{"key": k, "value": v} for k, v in (env or {}).items()],
    }


@dataclass
class Container:
    """A grant, and where its files are."""

    message: Any
    node: NodePlace
    user: str

    @property
    def application(self) -> str:
        application = self.message.id.app_attempt_id.application_id
        return f"application_{application.cluster_timestamp}_{application.id:04}"

    @property
    def name(self) -> str:
        stem = self.application.removeprefix("application_")
        epoch, number = divmod(self.message.id.id, 1 << 40)
        mark = f"e{epoch:02}_" if epoch else ""
        return f"container_{mark}{stem}_{self.message.id.app_attempt_id.attemptId:02}_{number:06}"

    @property
    def work(self) -> Path:
        return self.node.local / "usercache" / self.user / "appcache" / self.application / self.name

    @property
    def logs(self) -> Path:
        return self.node.logs / self.application / self.name

    def output(self) -> str:
        return (self.logs / "stdout").read_text()

    def wait_for_output(self) -> str:
        wait_for(f"a line from {self.name}", lambda: self.output().endswith("\n"))
        return self.output()


class Master:
    def __init__(
        self, cluster: Cluster, user: str = "", tracking_url: str = "", **submission: Any
    ) -> None:
        self.cluster, self.user = cluster, user or getpass.getuser()
        self._client = cluster.connect(CLIENT, self.user)
        self.id = self._client.call("getNewApplication").application_id
        context = {"application_id": self.id, "unmanaged_am": True, "am_container_spec": {}}
        self._client.call("submitApplication", application_submission_context=context | submission)
        self.token = wait_for("the master's token", self._token)
        self._master = cluster.connect(MASTER, token=self.token)
        self._master.call(
            "registerApplicationMaster", host="127.0.0.1", rpc_port=-1, tracking_url=tracking_url
        )
        self._response_id = self._priority = 0
        self._granted: list[Any] = []
        self._ended: dict[int, Any] = {}
        self.node_tokens: dict[int, Any] = {}  # by port

    @property
    def name(self) -> str:
        return f"application_{self.id.cluster_timestamp}_{self.id.id:04}"

    def register_again(self) -> None:
        """After a restart of the manager, with the token from before."""
        self._client = self.cluster.connect(CLIENT, self.user)
        self._master = self.cluster.connect(MASTER, token=self.token)
        self._master.call("registerApplicationMaster", host="127.0.0.1", rpc_port=-1)
        self._response_id = 0

    def grant(self, memory: int = 1024, vcores: int = 1) -> Container:
        self._priority += 1  # so that no count is ever sent twice
        size = {"memory": memory, "virtual_cores": vcores}
        ask = {"resource_name": "*", "capability": size, "num_containers": 1}
        self.allocate(ask=[{**ask, "priority": {"priority": self._priority}}])
        self._allocate_until("a grant", lambda: bool(self._granted))
        message = self._granted.pop()
        node = next(n for n in self.cluster.nodes.values() if n.port == message.nodeId.port)
        return Container(message, node, self.user)

    def node(self, container: Container) -> Connection:
        port = container.node.port
        return self.cluster.connect(CONTAINERS, token=self.node_tokens[port], port=port)

    def launch(self, container: Container, context: Table) -> None:
        """Raises RemoteError if the node refuses."""
        request = {
            "container_token": container.message.container_token,
            "container_launch_context": context,
        }
        self.call(container, "startContainers", start_container_request=[request])

    def call(self, container: Container, method: str, **fields: Any) -> Any:
        """A call to the container's node. A failure inside the reply is raised too."""
        reply = self.node(container).call(method, **fields)
        for failure in getattr(reply, "failed_requests", []):
            raise RemoteError(failure.exception.class_name, failure.exception.message)
        return reply

    def start(self, script: str, **context: Any) -> Container:
        container = self.grant()
        self.launch(container, launch_context(script, **context))
        return container

    def stop(self, container: Container) -> None:
        self.call(container, "stopContainers", container_id=[container.message.id])

    def resize(self, container: Container, memory: int, kind: str) -> None:
        update = {
            "container_version": 0,
            "container_id": container.message.id,
            "update_type": kind,
            "capability": {"memory": memory, "virtual_cores": 1},
        }
        updated = list(self.allocate(update_requests=[update]).updated_containers)
        updated = updated or wait_for("the new size", lambda: self.allocate().updated_containers)
        if kind == "INCREASE_RESOURCE":
            token = updated[0].container.container_token
            self.call(container, "updateContainer", update_container_token=[token])

    def wait(self, container: Container) -> Any:
        """Its last status, as the manager tells it."""
        number = container.message.id.id
        self._allocate_until(f"the end of {container.name}", lambda: number in self._ended)
        return self._ended[number]

    def run(self, script: str, **context: Any) -> str:
        """The output of a script that must succeed."""
        container = self.start(script, **context)
        status = self.wait(container)
        assert status.exit_status == 0, status.diagnostics
        return container.output()

    def finish(self, **fields: Any) -> None:
        self._master.call(
            "finishApplicationMaster", final_application_status="APP_SUCCEEDED", **fields
        )

    def fail(self, diagnostics: str, **more: Any) -> None:
        farewell = {"final_application_status": "APP_FAILED", "diagnostics": diagnostics}
        self._master.call("finishApplicationMaster", **farewell, **more)

    def kill(self) -> None:
        self._client.call("forceKillApplication", application_id=self.id)

    def allocate(self, **fields: Any) -> Any:
        reply = self._master.call("allocate", response_id=self._response_id, **fields)
        self._response_id = reply.response_id
        if reply.HasField("am_rm_token"):
            self.token = reply.am_rm_token
        self._granted += reply.allocated_containers
        self._ended |= {row.container_id.id: row for row in reply.completed_container_statuses}
        self.node_tokens |= {row.nodeId.port: row.token for row in reply.nm_tokens}
        return reply

    def _allocate_until(self, what: str, condition: Callable[[], bool]) -> None:
        def probe() -> bool:
            self.allocate()
            return condition()

        wait_for(what, probe)

    def _token(self) -> Any:
        report = self._client.call("getApplicationReport", application_id=self.id)
        report = report.application_report
        assert enum_name(report, "yarn_application_state") != "FAILED", report.diagnostics
        return report.am_rm_token if report.HasField("am_rm_token") else None
