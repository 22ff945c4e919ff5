"""Makes the README's pictures of the web UI: make screenshots

The manager is real. Its nodes and masters are played by this script, for about two minutes, so that
the charts have a past.
"""

import math
import random
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import Browser

from support.browser import running_browser
from support.cluster import Cluster
from support.fake_node import FakeNode
from support.master import Master, launch_context
from support.wire import CLIENT

PICTURES = Path(__file__).resolve().parent.parent / "docs" / "images"
NODES = 100
NODE_GB = 64
ROUNDS = 60

QUEUES = {
    "queues": "prod,research,default",
    "prod.capacity": 60,
    "prod.queues": "etl,reports,streaming",
    "prod.etl.capacity": 50,
    "prod.etl.user-limit-factor": 2,
    "prod.reports.capacity": 25,
    "prod.reports.maximum-capacity": 40,
    "prod.reports.maximum-am-resource-percent": 0.002,
    "prod.streaming.capacity": 25,
    "prod.streaming.disable_preemption": True,
    "research.capacity": 30,
    "research.maximum-capacity": 50,
    "research.queues": "ml,notebooks",
    "research.ml.capacity": 70,
    "research.ml.user-limit-factor": 2,
    "research.notebooks.capacity": 30,
    "default.capacity": 10,
    "default.maximum-capacity": 25,
}

# The name, user and queue, the round in which it starts, and the most containers that it wants.
JOBS = [
    ("clickstream ingest", "flink", "streaming", 0, 90),
    ("nightly orders ETL", "etl", "etl", 0, 330),
    ("revenue dashboard", "bi", "reports", 2, 70),
    ("ranking model training", "mei", "ml", 12, 260),
    ("churn notebook", "tomas", "notebooks", 24, 50),
    ("backfill of events", "ann", "etl", 34, 120),
]


@dataclass
class Job:
    """Its demand swells and ebbs."""

    master: Master
    most: int
    age: int = 0
    held: list[Any] = field(default_factory=list)

    def step(self) -> None:
        self.age += 1
        swell = min(self.age / 8, 1) * (0.8 + 0.2 * math.sin(self.age / 5 + self.most))
        wanted = round(self.most * swell)
        self.held, spare = self.held[:wanted], self.held[wanted:]
        ask = {
            "resource_name": "*",
            "priority": {"priority": 1},
            "capability": {"memory": 8192, "virtual_cores": 1},
            "num_containers": wanted - len(self.held),
        }
        progress = self.age / (self.age + self.most / 8)
        reply = self.master.allocate(ask=[ask], release=spare, progress=progress)
        self.held += [container.id for container in reply.allocated_containers]


def start_cluster(cluster: Cluster) -> list[FakeNode]:
    cluster.capacity = {f"yarn.scheduler.capacity.root.{k}": v for k, v in QUEUES.items()}
    cluster.start_manager()
    nodes = [FakeNode(cluster, f"127.1.0.{n + 1}", mb=NODE_GB * 1024) for n in range(NODES)]
    for node in nodes:
        node.size["virtual_cores"] = 16
        node.register(physicalResource=node.size)
    return nodes


def submit_waiting(cluster: Cluster) -> str:
    """Its master is too large for what is left of its queue's share for masters."""
    client = cluster.connect(CLIENT, "bi")
    new = client.call("getNewApplication").application_id
    context = {
        "application_id": new,
        "application_name": "quarterly report",
        "applicationType": "SPARK",
        "queue": "reports",
        "resource": {"memory": 4096, "virtual_cores": 1},
        "am_container_spec": launch_context("true"),
    }
    client.call("submitApplication", application_submission_context=context)
    return f"application_{new.cluster_timestamp}_{new.id:04}"


def play(cluster: Cluster, nodes: list[FakeNode], pause: float) -> str:
    """Returns the id of the application that waits."""
    chance = random.Random(1)
    jobs: list[Job] = []
    waiting = ""
    for number in range(ROUNDS):
        for name, user, queue, start, most in JOBS:
            if start == number:
                kind = "Apache Flink" if user == "flink" else "SPARK"
                master = Master(
                    cluster, user, application_name=name, queue=queue, applicationType=kind
                )
                jobs.append(Job(master, most))
        if number == ROUNDS // 3:
            waiting = submit_waiting(cluster)
        for job in jobs:
            job.step()
        for node in nodes:
            load = chance.random()
            node.status["node_utilization"] = {"pmem": int(load * 60_000), "cpu": load * 16}
            node.beat()
        time.sleep(pause)
    return waiting


def photograph(
    browser: Browser, url: str, theme: Literal["light", "dark"], text: str, name: str
) -> None:
    with browser.new_context(viewport={"width": 1200, "height": 700}, color_scheme=theme) as tabs:
        page = tabs.new_page()
        page.goto(url)
        page.get_by_text(text).first.wait_for()
        page.locator(".loading").first.wait_for(state="detached")
        page.screenshot(path=PICTURES / name)


def main() -> None:
    with Cluster() as cluster, running_browser() as browser:
        waiting = play(cluster, start_cluster(cluster), pause=2)
        pages = f"http://127.0.0.1:{cluster.ports['webapp']}/cluster"
        photograph(browser, pages, "light", "quarterly report", "overview.png")
        photograph(browser, f"{pages}/app/{waiting}", "dark", "Try this change", "why.png")


if __name__ == "__main__":
    main()
