"""Simulated applications."""

from dataclasses import dataclass
from typing import Any

from conformance.case import Failure, Table
from conformance.nodes import Node, number
from support.wire import Connection, enum_name


@dataclass
class Grant:
    container: Any
    node: Node
    exit_status: int | None = None
    ending: bool = False


@dataclass
class Demand:
    """Requests of one shape. As with AMRMClient, `count` is all that is still wanted."""

    rows: list[Table]
    count: int = 0
    sent: int = 0


class App:
    """An application and, if it is unmanaged, its master."""

    def __init__(self, user: str, client: Connection, nodes: dict[str, Node]) -> None:
        self.user, self.client, self._nodes = user, client, nodes
        self.id = client.call("getNewApplication").application_id
        self.master: Connection | None = None
        self.demands: list[Demand] = []  # The index is the priority, less one.
        self.grants: dict[tuple[int, int], Grant] = {}
        self.warned: set[tuple[int, int]] = set()
        self.reply: Any = None

    def report(self) -> Any:
        return self.client.call("getApplicationReport", application_id=self.id).application_report

    def state(self) -> str:
        return enum_name(self.report(), "yarn_application_state")

    def has_driver(self) -> bool:
        attempts = self.client.call(
            "getApplicationAttempts", application_id=self.id
        ).application_attempts
        return self.state() == "ACCEPTED" and any(
            attempt.HasField("am_container_id") for attempt in attempts
        )

    def held(self) -> list[Grant]:
        return [grant for _, grant in sorted(self.grants.items()) if grant.exit_status is None]

    def demand(self, rows: list[Table]) -> Demand:
        if all(demand.rows != rows for demand in self.demands):
            self.demands.append(Demand(rows))
        return next(demand for demand in self.demands if demand.rows == rows)

    def allocate(self, send_counts: bool = False, **fields: Any) -> None:
        """Counts go only when nothing is in flight: one that crosses a grant asks for too much."""
        if not self.master:
            raise Failure(f"the master of application {self.id.id} could not register")
        asks = []
        for priority, demand in enumerate(self.demands, 1):
            if send_counts and demand.count != demand.sent:
                demand.sent = demand.count
                asks += [
                    {
                        **row,
                        "priority": {"priority": priority},
                        "num_containers": demand.count,
                        "allocation_request_id": 0,
                        "execution_type_request": {"execution_type": "GUARANTEED"},
                    }
                    for row in demand.rows
                ]
        self.reply = self.master.call(
            "allocate",
            ask=asks,
            response_id=self.reply.response_id if self.reply else 0,
            progress=0.5,
            **fields,
        )
        for container in self.reply.allocated_containers:
            demand = self.demands[container.priority.priority - 1]
            if demand.count == 0 or number(container.id) in self.grants:
                raise Failure(f"application {self.id.id} got a container it had not asked for")
            demand.count -= 1
            node = {node.host: node for node in self._nodes.values()}[container.nodeId.host]
            self.grants[number(container.id)] = Grant(container, node)
            node.start(container)
        preempt = self.reply.preempt
        self.warned |= {
            number(row.id)
            for row in (*preempt.contract.container, *preempt.strictContract.container)
        }
        for status in self.reply.completed_container_statuses:
            if (
                grant := self.grants.get(number(status.container_id))
            ) and grant.exit_status is None:
                grant.exit_status = status.exit_status
