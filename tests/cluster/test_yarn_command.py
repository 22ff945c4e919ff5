"""The subcommands of `yarn`, beside Hadoop's own, and `heddle queues`."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from support.cluster import Cluster, wait_for
from support.fake_node import FakeNode
from support.master import Master, prepare_for_masters
from support.programs import hadoop_yarn
from support.wire import CLIENT

EXPIRY = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}[+-]\d{4}")
QUEUES = {
    "root.queues": "default,etl",
    "root.default.capacity": 25,
    "root.default.user-limit-factor": 4,
    "root.etl.capacity": 75,
    "root.etl.queues": "day,night",
    "root.etl.accessible-node-labels": "gpu,arm,spare",
    "root.etl.day.capacity": 100,
    "root.etl.day.maximum-application-lifetime": 7200,
    "root.etl.night.capacity": 0,
    "root.etl.night.maximum-capacity": 50,
    "root.etl.night.state": "STOPPED",
}
TREE = """\
QUEUE                MEMORY                        USED  GUARANTEE  MAXIMUM  VCORES  RUNNING  WAITING
root                 [#########---------------]  3.0 GB     8.0 GB   8.0 GB       1        1        0
  default            [######+++               ]  3.0 GB     2.0 GB   8.0 GB       1        1        0
  etl                [------------------      ]    0 MB     6.0 GB   8.0 GB       0        0        0
    day              [------------------      ]    0 MB     6.0 GB   8.0 GB       0        0        0
    night (stopped)  [                        ]    0 MB       0 MB   4.0 GB       0        0        0
"""  # noqa: E501


class Scene:
    """A node that stands still, and an application that holds 3 GB of it in root.default."""

    def __init__(self, cluster: Cluster, manager: Path | None = None) -> None:
        prepare_for_masters(cluster)
        cluster.capacity |= {f"yarn.scheduler.capacity.{k}": v for k, v in QUEUES.items()}
        cluster.yarn["yarn.cluster.max-application-priority"] = 5
        cluster.extra_env["TZ"] = "Asia/Kolkata"
        cluster.start_manager(manager)
        self.node = FakeNode(cluster, "127.0.0.1")
        self.node.status = {
            "nodeHealthStatus": {"is_node_healthy": True, "last_health_report_time": 1700000000007},
            "node_utilization": {"pmem": 700, "vmem": 900, "cpu": 1.1},
            "containers_utilization": {"pmem": 7, "vmem": 9, "cpu": 0.0005},
        }
        self.node.register()
        cluster.wait_for_nodes(1)
        master = Master(cluster, queue="default")
        size = {"memory": 3072, "virtual_cores": 1}
        ask = {"resource_name": "*", "capability": size, "priority": {"priority": 1}}
        master.allocate(ask=[{**ask, "num_containers": 1}])
        client = cluster.connect(CLIENT)
        attempt = {"application_id": master.id, "attemptId": 1}

        def granted() -> bool:
            self.node.beat()
            return bool(client.call("getContainers", application_attempt_id=attempt).containers)

        wait_for("the container", granted)
        self.stem = f"{master.id.cluster_timestamp}_{master.id.id:04}"
        self.application = f"application_{self.stem}"
        self.attempt = f"appattempt_{self.stem}_000001"
        listed = cluster.heddle("container", "-list", self.attempt).stdout
        self.container = listed.splitlines()[-1].split()[0]


def compare(cluster: Cluster, *lines: str) -> list[str]:
    """Gives the outputs. Each line must do the same when it is run again."""
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda line: cluster.hadoop(*line.split()), lines))
    for line, hadoops in zip(lines, results, strict=True):
        ours = cluster.heddle(*line.split())
        assert EXPIRY.sub("TIME", ours.stdout) == EXPIRY.sub("TIME", hadoops.stdout), line
        assert ours.returncode == hadoops.returncode, line
    return [result.stdout for result in results]


def test_reports_read_as_hadoops(cluster: Cluster) -> None:
    scene = Scene(cluster)
    attempts, _, containers, _, node, details, *_ = compare(
        cluster,
        f"applicationattempt -list {scene.application}",
        f"applicationattempt -status {scene.attempt}",
        f"container -list {scene.attempt}",
        f"container -status {scene.container}",
        f"node -status {scene.node.name}",
        "node -list -showDetails -states running lost",
        "queue -status etl",
        "queue -list all",
        "queue -list root",
        "application -list -appStates new running -appTypes spark,flink tez -appTags Nightly,etl",
    )
    assert scene.attempt in attempts
    assert "+0530" in containers
    assert "VCores:5.0E-4" in node
    assert "Allocated Resources : <memory:3072, vCores:1>" in details


def test_what_is_unknown_is_told_as_by_hadoop(cluster: Cluster) -> None:
    scene = Scene(cluster)
    compare(
        cluster,
        f"applicationattempt -status appattempt_{scene.stem}_000009",
        f"container -status container_{scene.stem}_01_000009",
        "node -status 127.0.0.1:1",
        "node -list -states asleep",
        "queue -status absent",
        f"application -appId {scene.application} -changeQueue absent",
    )
    both = ("application", "-kill", "application_1_0001 application_1_0002")
    assert cluster.heddle(*both).stdout == cluster.hadoop(*both).stdout
    for line in ("container -status 7", "queue -list absent", "queues absent", "node -status a"):
        done = cluster.heddle(*line.split())
        assert (done.returncode, done.stdout) == (1, "")
        assert f"'{line.split()[-1]}'" in done.stderr


def test_changes_take_effect_and_are_told_as_by_hadoop(cluster: Cluster) -> None:
    scene = Scene(cluster)
    change = f"application -appId {scene.application}"

    def report() -> dict:
        return cluster.rest(f"apps/{scene.application}")["app"]

    assert cluster.heddle(*change.split(), "-updatePriority", 2).returncode == 0
    assert report()["priority"] == 2
    told = EXPIRY.search(cluster.heddle(*change.split(), "-updateLifetime", 3600).stdout)
    lifetime = report()["timeouts"]["timeout"][0]
    assert datetime.fromisoformat(lifetime["expiryTime"]) == datetime.fromisoformat(told[0])
    assert 3400 < lifetime["remainingTimeInSeconds"] <= 3600
    assert cluster.heddle("container", "-signal", scene.container, "GRACEFUL_SHUTDOWN").stdout
    scene.node.beat()
    assert [order.command for order in scene.node.reply.containers_to_signal] == [2]
    assert cluster.heddle(*change.split(), "-changeQueue", "day").returncode == 0
    assert report()["queue"] == "root.etl.day"

    *_, cut_short = compare(
        cluster,
        f"{change} -updatePriority 3",
        f"{change} -updatePriority 9",
        f"application -movetoqueue {scene.application} -queue day",
        f"container -signal {scene.container}",
        f"{change} -updateLifetime 600",
        f"{change} -updateLifetime 90000",
    )
    assert "to queue max/default lifetime" in cut_short

    failed = cluster.heddle("applicationattempt", "-fail", scene.attempt).stdout
    assert failed == f"Failing attempt {scene.attempt} of application {scene.application}\n"
    wait_for("the failure", lambda: report()["state"] == "FAILED")


def test_queues_draws_the_tree(cluster: Cluster) -> None:
    Scene(cluster)
    assert cluster.heddle("queues").stdout.startswith(TREE)
    below = cluster.heddle("queues", "root.etl").stdout.splitlines()[1:4]
    assert [line.split()[0] for line in below] == ["etl", "day", "night"]


def test_they_work_against_hadoops_manager(cluster: Cluster) -> None:
    scene = Scene(cluster, hadoop_yarn())
    compare(
        cluster,
        f"applicationattempt -status {scene.attempt}",
        f"container -status {scene.container}",
        f"node -status {scene.node.name}",
        "queue -list all",
        f"application -appId {scene.application} -updateLifetime 600",
    )
    assert "[######+++               ]  3.0 GB     2.0 GB" in cluster.heddle("queues").stdout


def test_queues_of_hadoops_fair_scheduler(cluster: Cluster) -> None:
    allocations = cluster.dir / "fair-scheduler.xml"
    allocations.write_text(
        '<allocations><queue name="etl"><weight>0.5</weight>'
        "<minResources>1024 mb, 2 vcores</minResources>"
        "<maxResources>4096 mb, 3 vcores</maxResources></queue></allocations>"
    )
    cluster.yarn["yarn.scheduler.fair.allocation.file"] = allocations
    cluster.yarn["yarn.resourcemanager.scheduler.class"] = (
        "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
    )
    cluster.start_manager(hadoop_yarn())
    FakeNode(cluster, "127.0.0.1").register()
    cluster.wait_for_nodes(1)
    compare(cluster, "queue -list all")
    # Hadoop's command takes the minimum's memory from the wrong field.
    hadoops = cluster.hadoop("queue", "-status", "etl").stdout
    mended = hadoops.replace("MinResource : <memory : 0,", "MinResource : <memory : 1024,")
    assert "MaxResource : <memory : 4096," in mended
    assert cluster.heddle("queue", "-status", "etl").stdout == mended
    assert "Fair Scheduler" in cluster.heddle("queues").stderr
