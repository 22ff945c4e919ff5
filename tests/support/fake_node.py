"""A node that runs nothing, and says on the wire just what a test tells it to."""

from typing import Any

from support.cluster import Cluster
from support.wire import TRACKER, enum_name

Table = dict[str, Any]


class FakeNode:
    def __init__(self, cluster: Cluster, host: str, port: int = 8041, mb: int = 8192) -> None:
        self.id = {"host": host, "port": port}
        self.name = f"{host}:{port}"
        self.size = {"memory": mb, "virtual_cores": 8}
        self.running: list[Any] = []  # ids of containers
        self.status: Table = {}  # further fields of each heartbeat
        self.reply: Any = None
        self._cluster = cluster
        self._tracker = cluster.connect(TRACKER)
        self._response_id = 0

    def register(self, **fields: Any) -> str:
        """Returns the action that the manager asks for, as `beat` does."""
        self._response_id = 0
        self.reply = self._tracker.call(
            "registerNodeManager", node_id=self.id, http_port=8042, resource=self.size, **fields
        )
        return enum_name(self.reply, "nodeAction")

    def beat(self) -> str:
        containers = [{"container_id": one, "state": "C_RUNNING"} for one in self.running]
        status = {"node_id": self.id, "response_id": self._response_id, **self.status}
        self.reply = self._tracker.call(
            "nodeHeartbeat", node_status={**status, "containersStatuses": containers}
        )
        self._response_id = self.reply.response_id
        return enum_name(self.reply, "nodeAction")

    def unregister(self) -> None:
        self._tracker.call("unRegisterNodeManager", node_id=self.id)

    def rest(self) -> Any:
        return self._cluster.rest(f"nodes/{self.name}")["node"]
