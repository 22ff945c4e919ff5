"""Hadoop's own `yarn` command against the manager."""

import re

from support.cluster import write_xml
from support.master import Master

QUEUES = {
    "yarn.scheduler.capacity.root.queues": "default,etl",
    "yarn.scheduler.capacity.root.default.capacity": 75,
    "yarn.scheduler.capacity.root.etl.capacity": 25,
}


def yarn(cluster, *arguments):
    done = cluster.hadoop(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_reports_and_changes_an_application(cluster):
    cluster.capacity = QUEUES
    cluster.yarn["yarn.cluster.max-application-priority"] = 5
    cluster.start()
    master = Master(cluster)
    container = master.start("sleep 600")
    app = container.application
    attempt = app.replace("application", "appattempt") + "_000001"

    assert re.search(rf"{app}.*root\.default.*RUNNING", yarn(cluster, "application", "-list"))
    assert re.search(rf"{attempt}\s+RUNNING", yarn(cluster, "applicationattempt", "-list", app))
    assert container.name in yarn(cluster, "container", "-list", attempt)
    assert "State : RUNNING" in yarn(cluster, "container", "-status", container.name)
    node = f"127.0.0.1:{container.node.port}"
    assert "Memory-Used : 1024MB" in yarn(cluster, "node", "-status", node)

    yarn(cluster, "application", "-changeQueue", "etl", "-appId", app)
    yarn(cluster, "application", "-updatePriority", "9", "-appId", app)
    assert "Current Capacity : 50.00%" in yarn(cluster, "queue", "-status", "etl")

    yarn(cluster, "container", "-signal", container.name, "FORCEFUL_SHUTDOWN")
    assert master.wait(container).exit_status == 137

    yarn(cluster, "application", "-kill", app)
    status = yarn(cluster, "application", "-status", app)
    for line in ("State : KILLED", "Queue : root.etl", "Priority : 5", "was killed by user"):
        assert line in status


def test_errors_reach_it_at_once(cluster):
    cluster.start_manager()
    unknown = cluster.hadoop("application", "-status", "application_1_0001")
    assert "doesn't exist in RM" in unknown.stdout
    unbuilt = cluster.hadoop(
        "org.apache.hadoop.yarn.client.cli.NodeAttributesCLI", "-add", "host:rack(STRING)=a"
    )
    assert unbuilt.returncode != 0
    assert "mapAttributesToNodes" in unbuilt.stderr
    assert "Retrying" not in unbuilt.stderr


def test_refreshes_the_queues_or_names_what_is_wrong(cluster):
    cluster.start_manager()
    file = cluster.conf / "capacity-scheduler.xml"

    def queues():
        rows = cluster.rest("scheduler")["scheduler"]["schedulerInfo"]["queues"]["queue"]
        return {row["queueName"]: row["capacity"] for row in rows}

    write_xml(file, QUEUES | {"yarn.scheduler.capacity.root.etl.capacity": 35})
    refused = cluster.hadoop("rmadmin", "-refreshQueues")
    assert refused.returncode != 0
    assert re.search(r"capacity-scheduler\.xml:\d+.*110", refused.stderr)
    assert queues() == {"default": 100}

    write_xml(file, QUEUES)
    yarn(cluster, "rmadmin", "-refreshQueues")
    assert queues() == {"default": 75, "etl": 25}
