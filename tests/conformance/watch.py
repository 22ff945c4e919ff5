"""Lets time pass in rounds of heartbeats, and waits for what a case expects."""

import time

from conformance.apps import App
from conformance.case import UNKNOWN, Failure, Table, holds
from conformance.facts import Facts
from conformance.nodes import Node
from support.cluster import Cluster

ROUND_SECONDS, PATIENCE_SECONDS = 0.025, 15


class Watch:
    def __init__(
        self, cluster: Cluster, apps: dict[str, App], nodes: dict[str, Node], calm_rounds: int
    ) -> None:
        self._cluster, self._apps, self._nodes = cluster, apps, nodes
        self._calm_rounds = calm_rounds
        self._unchanged: Table = {}

    def expect(self, stated: Table) -> tuple[Table, str]:
        """Waits until the facts hold and stay so. Returns them as seen, and what was wrong."""
        wanted = self._implied(stated) | stated
        needed = self._calm_rounds * (3 if UNKNOWN in stated.values() else 1)
        deadline, calm, fault = time.monotonic() + PATIENCE_SECONDS, 0, ""
        seen: Table = {}
        while True:
            self._round()
            before, seen = seen, self._read(wanted)
            calm = calm + 1 if seen == before else 0
            wrong = [
                f"{key} is {seen[key]!r}, not {value!r}"
                for key, value in wanted.items()
                if not holds(value, seen[key])
            ]
            if calm >= needed and not wrong:
                break
            if time.monotonic() > deadline and (wrong or not calm):
                fault = "; ".join(wrong) or f"never settled: {seen}"
                break
        self._unchanged = self._read(self._implied({}))
        self._allocate(send_counts=True)
        return seen, fault

    def _implied(self, stated: Table) -> Table:
        named = {
            ("containers" if kind == "mb" else kind, name)
            for kind, _, rest in (key.partition(".") for key in stated)
            for name in rest.partition("@")[0].split("+")
        }
        return {
            f"{kind}.{name}": self._unchanged.get(f"{kind}.{name}", 0)
            for kind in ("containers", "preempted")
            for name in self._apps
            if (kind, name) not in named
        }

    def _read(self, wanted: Table) -> Table:
        facts = Facts(self._cluster, self._apps, self._nodes)
        return {key: facts.read(key, like) for key, like in wanted.items()}

    def _round(self) -> None:
        for node in self._nodes.values():
            if node.beating:
                node.heartbeat()
        time.sleep(ROUND_SECONDS)
        self._allocate()
        if self._overfilled():  # Perhaps a master that was asked early has yet to hear of a loss.
            self._allocate()
            if names := self._overfilled():
                raise Failure(f"more memory was granted than there is on {', '.join(names)}")

    def _allocate(self, send_counts: bool = False) -> None:
        for app in self._apps.values():
            if app.master:
                app.allocate(send_counts)

    def _overfilled(self) -> list[str]:
        held = [grant for app in self._apps.values() for grant in app.held()]
        return [
            name
            for name, node in self._nodes.items()
            if sum(grant.container.resource.memory for grant in held if grant.node is node)
            > node.mb
        ]
