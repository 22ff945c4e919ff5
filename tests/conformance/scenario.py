"""Plays one case against a manager."""

import socket
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from conformance.apps import App, Grant
from conformance.case import UNKNOWN, Failure, Table, flat
from conformance.nodes import Node, resource
from conformance.watch import PATIENCE_SECONDS, Watch
from support.cluster import Cluster, wait_for, write_xml
from support.wire import ADMIN, CLIENT, MASTER, TRACKER, RemoteError

PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
YARN = {
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100,
    "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": 0,
    # Preemption stays off unless a case turns the monitor on. Then it acts at once and in full.
    PREEMPTION + "monitoring_interval": 100,
    PREEMPTION + "max_wait_before_kill": 200,
    PREEMPTION + "total_preemption_per_round": 1.0,
    PREEMPTION + "natural_termination_factor": 1.0,
}
QUEUES = {"maximum-am-resource-percent": 1.0, "schedule-asynchronously.enable": False}
FAIR = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
CALM_ROUNDS, CALM_ROUNDS_WITH_MONITOR = 16, 48


class Scenario:
    """Every public method but `play` is a step."""

    def __init__(self, case: Table, cluster: Cluster, recording: bool, stack: ExitStack) -> None:
        self._case, self._cluster, self._recording, self._stack = case, cluster, recording, stack
        self._queues = QUEUES | flat(case.get("queues", {}))
        self._nodes: dict[str, Node] = {}
        self._apps: dict[str, App] = {}
        self._configure()
        monitored = cluster.yarn.get("yarn.resourcemanager.scheduler.monitor.enable")
        calm_rounds = CALM_ROUNDS_WITH_MONITOR if monitored or "fair" in case else CALM_ROUNDS
        self._watch = Watch(cluster, self._apps, self._nodes, calm_rounds)
        self.where = "start"
        self.recorded: list[object] = []
        self.faults: list[str] = []

    def play(self) -> None:
        self._manager = self._cluster.start_manager()
        if not self._case.get("starts", True):
            if self._manager.wait(PATIENCE_SECONDS) == 0:
                raise Failure("the manager exited without an error")
            return
        if self._manager.process.poll() is not None:
            raise Failure("the manager did not start")
        if labels := self._case.get("labels"):
            rows = [
                {"name": name, "isExclusive": kind == "exclusive"} for name, kind in labels.items()
            ]
            self._admin("addToClusterNodeLabels", nodeLabels=rows)
        for name, node in self._case.get("nodes", {}).items():
            self.add(name, **node)
        for index, step in enumerate(self._case["script"]["steps"], 1):
            (verb, subject), *rest = step.items()
            options, self.where = dict(rest), f"step {index} ({verb})"
            wanted = options.pop("refused", None)
            try:
                seen, detail = getattr(self, verb)(subject, **options), ""
            except RemoteError as error:
                seen, detail = error.name, f" ({error})"
            if wanted == UNKNOWN:
                self.recorded.append(seen or "not refused")
            elif seen != wanted:
                self._fault(f"wanted {wanted or 'success'}, saw {seen or 'success'}{detail}")

    def add(
        self, name: str, mb: int, vcores: int = 32, label: str = "", other: Table | None = None
    ) -> None:
        listener = self._stack.enter_context(socket.socket())
        node = self._nodes[name] = Node(
            len(self._nodes) + 1, mb, listener, self._cluster.connect(TRACKER)
        )
        if label:
            self.relabel(name, label)
        node.register(resource(mb, vcores, other or {}))

    def remove(self, name: str) -> None:
        self._nodes[name].unregister()
        self.silence(name)

    def silence(self, name: str) -> None:
        self._nodes[name].beating = False

    def health(self, name: str, good: bool) -> None:
        self._nodes[name].healthy = good
        self._nodes[name].heartbeat()

    def relabel(self, name: str, label: str) -> None:
        node = self._nodes[name]
        self._admin(
            "replaceLabelsOnNodes",
            nodeToLabels=[{"nodeId": node.id, "nodeLabels": [label] if label else []}],
        )
        node.label = label

    def refresh(self, changes: Table, unset: Sequence[str] = ()) -> None:
        """`unset` drops keys by prefix. A refresh starts from the last one that was accepted."""
        queues = {
            key: value for key, value in self._queues.items() if not key.startswith(tuple(unset))
        } | flat(changes)
        self._write(queues)
        self._admin("refreshQueues")
        self._queues = queues

    def restart(self, _: bool) -> None:
        """Kills the manager and starts it again. The masters come back; the nodes do not."""
        self._manager.kill()
        for name in self._nodes:
            self.silence(name)
        self._manager = self._cluster.start_manager()
        for app in self._apps.values():
            app.client, app.master, app.reply = self._cluster.connect(CLIENT, app.user), None, None
            app.grants.clear()
            app.demands.clear()
            wait_for("the application's recovery", partial(self._register, app), PATIENCE_SECONDS)

    def submit(
        self,
        name: str,
        queue: str = "default",
        user: str = "",
        priority: int | None = None,
        label: str | None = None,
        driver: int = 0,
        tags: Sequence[str] = (),
    ) -> str | None:
        """The user is named after the application unless given.

        With `driver` (MB) the master is managed, and its container counts under `containers`.
        """
        client = self._cluster.connect(CLIENT, user or name)
        app = App(user or name, client, self._nodes)
        client.call(
            "submitApplication",
            application_submission_context={
                "application_id": app.id,
                "application_name": name,
                "queue": queue,
                "node_label_expression": label,
                "priority": None if priority is None else {"priority": priority},
                "applicationTags": tags,
                "unmanaged_am": not driver,
                "resource": resource(driver, 1, {}) if driver else None,
                "am_container_spec": {"command": ["true"]} if driver else {},
            },
        )
        wait_for(
            f"{name} to be accepted",
            lambda: app.state() in ("ACCEPTED", "FAILED"),
            PATIENCE_SECONDS,
        )
        if app.state() == "FAILED":
            return "FAILED"
        self._apps[name] = app
        if not driver:
            wait_for(f"the token of {name}", lambda: self._register(app), PATIENCE_SECONDS)
        return None

    def ask(
        self,
        name: str,
        count: int,
        mb: int = 1024,
        vcores: int = 1,
        other: Table | None = None,
        label: str | None = None,
        only: str = "",
        prefer: str = "",
    ) -> None:
        """Adds to what is wanted in this shape. Each new shape gets the next lower priority."""
        app, size = self._apps[name], resource(mb, vcores, other or {})
        rows = [
            {
                "resource_name": "*",
                "capability": size,
                "relax_locality": not only,
                "node_label_expression": label,
            }
        ]
        if only or prefer:
            rows += [
                {"resource_name": "/default-rack", "capability": size, "relax_locality": not only},
                {
                    "resource_name": self._nodes[only or prefer].host,
                    "capability": size,
                    "relax_locality": True,
                },
            ]
        demand = app.demand(rows)
        demand.count += count
        demand.sent = -1  # The new count may equal one that was sent and has been served since.
        try:
            app.allocate(send_counts=True)
        except RemoteError:
            demand.count = demand.sent = demand.count - count
            raise

    def cancel(self, name: str) -> None:
        for demand in self._apps[name].demands:
            demand.count = 0
        self._apps[name].allocate(send_counts=True)

    def release(self, name: str, count: int, on: str = "") -> None:
        grants = self._youngest(name, count, on)
        for grant in grants:
            grant.exit_status = 0
        self._apps[name].allocate(release=[grant.container.id for grant in grants])

    def complete(self, name: str, count: int, on: str = "") -> None:
        """Containers end by themselves. They count until the manager has told the master."""
        for grant in self._youngest(name, count, on):
            grant.ending = True
            grant.node.end(grant.container.id, 0)

    def blacklist(self, name: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> None:
        self._apps[name].allocate(
            blacklist_request={
                "blacklist_additions": [self._nodes[node].host for node in add],
                "blacklist_removals": [self._nodes[node].host for node in remove],
            }
        )

    def kill(self, name: str, user: str = "") -> None:
        app = self._apps[name]
        client = self._cluster.connect(CLIENT, user) if user else app.client
        wait_for(
            "the kill",
            lambda: client.call("forceKillApplication", application_id=app.id).is_kill_completed,
            PATIENCE_SECONDS,
        )
        self._forget(app)

    def finish(self, name: str) -> None:
        app = self._apps[name]
        assert app.master
        app.master.call("finishApplicationMaster", final_application_status="APP_SUCCEEDED")
        self._forget(app)

    def move(self, name: str, queue: str) -> None:
        self._apps[name].client.call(
            "moveApplicationAcrossQueues", application_id=self._apps[name].id, target_queue=queue
        )

    def prioritize(self, name: str, priority: int) -> None:
        app = self._apps[name]
        app.client.call(
            "updateApplicationPriority",
            applicationId=app.id,
            applicationPriority={"priority": priority},
        )

    def expect(self, table: Table) -> None:
        stated = flat(table)
        seen, fault = self._watch.expect(stated)
        if fault:
            self._fault(fault)
        self.recorded += [seen[key] for key, value in stated.items() if value == UNKNOWN]

    def _configure(self) -> None:
        case, cluster = self._case, self._cluster
        cluster.core |= flat(case.get("core", {}))
        cluster.yarn |= YARN | flat(case.get("yarn", {}))
        cluster.yarn["yarn.node-labels.fs-store.root-dir"] = f"file://{cluster.dir}/labels"
        cluster.yarn["yarn.node-labels.enabled"] = "labels" in case
        if "fair" in case:
            allocations = cluster.dir / "fair-scheduler.xml"
            allocations.write_text(case["fair"])
            cluster.yarn |= {
                "yarn.resourcemanager.scheduler.class": FAIR,
                "yarn.scheduler.fair.allocation.file": allocations,
                "yarn.scheduler.fair.update-interval-ms": 50,
            }
        if "resource-types" in case:
            write_xml(cluster.conf / "resource-types.xml", flat(case["resource-types"]))
        self._write(self._queues)

    def _register(self, app: App) -> bool:
        report = app.report()
        if report.unmanaged_application and report.HasField("am_rm_token"):
            app.master = self._cluster.connect(MASTER, token=report.am_rm_token)
            app.master.call(
                "registerApplicationMaster", host="127.0.0.1", rpc_port=-1, tracking_url=""
            )
            app.allocate()
        return app.master is not None

    def _forget(self, app: App) -> None:
        app.master = None
        app.grants.clear()

    def _youngest(self, name: str, count: int, on: str) -> list[Grant]:
        grants = [
            grant
            for grant in self._apps[name].held()
            if not grant.ending and (not on or grant.node is self._nodes[on])
        ]
        return grants[-count:]

    def _admin(self, method: str, **fields: Any) -> None:
        def accepted() -> bool:
            try:
                self._cluster.connect(ADMIN).call(method, **fields)
            except RemoteError as error:
                # Hadoop listens a moment before it is active.
                if error.name != "StandbyException":
                    raise
                return False
            return True

        wait_for("the manager to be active", accepted, PATIENCE_SECONDS)

    def _write(self, queues: Table) -> None:
        self._cluster.capacity = flat(queues, "yarn.scheduler.capacity.")
        self._cluster.write_conf()

    def _fault(self, text: str) -> None:
        if not self._recording:
            raise Failure(text)
        self.faults.append(f"{self.where}: {text}")
