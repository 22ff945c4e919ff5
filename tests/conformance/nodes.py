"""Simulated nodes."""

import socket
import time
from typing import Any

from conformance.case import Failure, Table
from support.wire import Connection, enum_name

EXIT_LOST, EXIT_PREEMPTED, EXIT_KILLED_BY_MANAGER = -100, -102, -106


def resource(mb: int, vcores: int, other: Table) -> Table:
    amounts = {"memory-mb": mb, "vcores": vcores, **other}
    rows = [
        {"key": k, "value": v, "units": "Mi" if k == "memory-mb" else "", "type": "COUNTABLE"}
        for k, v in amounts.items()
    ]
    return {"memory": mb, "virtual_cores": vcores, "resource_value_map": rows}


def number(container_id: Any) -> tuple[int, int]:
    return container_id.app_attempt_id.application_id.id, container_id.id


class Node:
    """A NodeManager that runs nothing.

    It takes connections and never answers, so a driver stays in its launch.
    """

    def __init__(self, index: int, mb: int, listener: socket.socket, tracker: Connection) -> None:
        self.host, self.mb, self.label = f"127.1.0.{index}", mb, ""
        self.healthy = self.beating = True
        listener.bind((self.host, 0))
        listener.listen()
        self.id = {"host": self.host, "port": listener.getsockname()[1]}
        self._tracker, self._response_id = tracker, 0
        self._keys: Table = {}
        self._containers: dict[tuple[int, int], Table] = {}

    def register(self, size: Table) -> None:
        self._note(
            self._tracker.call(
                "registerNodeManager",
                node_id=self.id,
                http_port=self.id["port"],
                resource=size,
                physicalResource=size,
                nm_version="3.5.0",
                nodeStatus=self._status(),
            )
        )

    def unregister(self) -> None:
        self._tracker.call("unRegisterNodeManager", node_id=self.id)

    def start(self, container: Any) -> None:
        self._containers[number(container.id)] = {
            "container_id": container.id,
            "state": "C_RUNNING",
            "capability": container.resource,
        }

    def end(self, container_id: Any, exit_status: int) -> None:
        if (status := self._containers.get(number(container_id))) and status[
            "state"
        ] == "C_RUNNING":
            status.update(state="C_COMPLETE", exit_status=exit_status)

    def heartbeat(self) -> None:
        reply = self._tracker.call("nodeHeartbeat", node_status=self._status(), **self._keys)
        self._note(reply)
        self._response_id = reply.response_id
        for container_id in reply.containers_to_be_removed_from_nm:
            self._containers.pop(number(container_id), None)
        for container_id in reply.containers_to_cleanup:
            self.end(container_id, EXIT_KILLED_BY_MANAGER)
        finished = {app.id for app in reply.applications_to_cleanup}
        for (app, _), status in self._containers.items():
            if app in finished:
                self.end(status["container_id"], EXIT_KILLED_BY_MANAGER)

    def _status(self) -> Table:
        health = {
            "is_node_healthy": self.healthy,
            "health_report": "",
            "last_health_report_time": int(time.time() * 1000),
        }
        return {
            "node_id": self.id,
            "response_id": self._response_id,
            "nodeHealthStatus": health,
            "containersStatuses": list(self._containers.values()),
        }

    def _note(self, reply: Any) -> None:
        if (action := enum_name(reply, "nodeAction")) != "NORMAL":
            raise Failure(f"node {self.host} was told to {action}: {reply.diagnostics_message}")
        for key in ("container_token_master_key", "nm_token_master_key"):
            if reply.HasField(key):
                self._keys[f"last_known_{key}"] = getattr(reply, key)
