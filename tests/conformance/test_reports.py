"""What REST and RPC report of a cluster that has partitions, borrowing and preemption."""

from contextlib import ExitStack

from conformance.case import Table
from conformance.scenario import Scenario
from support.cluster import Cluster
from support.wire import CLIENT

# The guest borrows all of x, and loses two containers when the owner asks for them.
CASE = {
    "labels": {"x": "shared"},
    "nodes": {"n1": {"mb": 2048}, "x1": {"mb": 4096, "label": "x"}},
    "yarn": {"yarn.resourcemanager.scheduler.monitor.enable": True},
    "queues": {
        "user-limit-factor": -1,
        "root.queues": "guest,owner",
        "root.guest.capacity": "3w",
        "root.guest.accessible-node-labels": " ",
        "root.owner.capacity": "1w",
        "root.owner.accessible-node-labels": "x,later",
        "root.owner.accessible-node-labels.x.capacity": "1w",
        "root.owner.accessible-node-labels.later.capacity": "1w",
        "root.owner.disable_preemption": True,
    },
    "script": {
        "steps": [
            {"submit": "g", "queue": "guest"},
            {"ask": "g", "count": 6},
            {"expect": {"containers.g": 6}},
            {"submit": "o", "queue": "owner", "label": "x"},
            {"ask": "o", "count": 2},
            {"expect": {"containers.g": 4, "containers.o": 2, "preempted.g": 2}},
        ]
    },
}


def by_partition(rows: list[Table], field: str) -> Table:
    values = {row["partitionName"]: row[field] for row in rows}
    return {name: v["memory"] if isinstance(v, dict) else v for name, v in values.items()}


def check_scheduler(cluster: Cluster) -> None:
    guest, owner = cluster.rest("scheduler")["scheduler"]["schedulerInfo"]["queues"]["queue"]
    assert (guest["mode"], guest["weight"], guest["normalizedWeight"]) == ("weight", 3, 0.75)
    assert (guest["capacity"], guest["absoluteCapacity"], guest["maxApplications"]) == (0, 75, 7500)
    assert (guest["preemptionDisabled"], owner["preemptionDisabled"]) == (False, True)
    assert (guest.get("nodeLabels"), owner["nodeLabels"]) == (None, ["later", "x"])
    used = by_partition(guest["resources"]["resourceUsagesByPartition"], "used")
    assert (used, guest["numContainers"]) == ({"": 2048, "x": 2048}, 4)
    shares = owner["capacities"]["queueCapacitiesByPartition"]
    assert by_partition(shares, "absoluteCapacity") == {"": 25, "later": 100, "x": 100}
    assert by_partition(shares, "usedCapacity") == {"": 0, "later": 0, "x": 50}


def check_lists(cluster: Cluster) -> None:
    metrics = cluster.rest("metrics")["clusterMetrics"]
    assert (metrics["totalMB"], metrics["allocatedMB"]) == (2048, 2048)
    assert metrics["totalUsedResourcesAcrossPartition"]["memory"] == 6144
    assert metrics["totalClusterResourcesAcrossPartition"]["memory"] == 6144
    nodes = cluster.rest("nodes")["nodes"]["node"]
    assert [node.get("nodeLabels") for node in nodes] == [None, ["x"]]
    guest, owner = cluster.rest("apps")["apps"]["app"]
    assert (guest["preemptedResourceMB"], guest["numNonAMContainerPreempted"]) == (2048, 2)
    assert (guest["allocatedMB"], owner["appNodeLabelExpression"]) == (4096, "x")
    used = by_partition(owner["resourceInfo"]["resourceUsagesByPartition"], "used")
    assert used == {"": 0, "x": 2048}


def check_rpc(cluster: Cluster) -> None:
    client = cluster.connect(CLIENT)
    queue = client.call("getQueueInfo", queueName="owner").queueInfo
    assert (queue.weight, list(queue.accessibleNodeLabels)) == (1, ["later", "x"])
    guarantees = {
        entry.partitionName: entry.queueConfigurations.effectiveMinCapacity.memory
        for entry in queue.queueConfigurationsMap
    }
    assert guarantees == {"": 512, "later": 0, "x": 4096}
    reports = client.call("getClusterNodes").nodeReports
    assert [list(report.node_labels) for report in reports] == [[], ["x"]]


def test_reports_are_by_partition(cluster: Cluster) -> None:
    with ExitStack() as stack:
        Scenario(CASE, cluster, False, stack).play()
        check_scheduler(cluster)
        check_lists(cluster)
        check_rpc(cluster)
