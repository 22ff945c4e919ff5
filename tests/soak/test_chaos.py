"""Real managers, nodes and ZooKeeper are killed and frozen at random, under a stream of jobs.

$CHAOS_SECONDS is for how long, and $CHAOS_SEED chooses the blows and the jobs.
"""

import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from support.cluster import wait_for
from support.pair import Pair
from support.zookeeper import start_zookeeper

SECONDS = float(os.environ.get("CHAOS_SECONDS", 600))
SEED = int(os.environ.get("CHAOS_SEED", 1))
NODES = ["node1", "node2", "node3"]
TIMEOUT_SECONDS = 4


@dataclass
class Job:
    name: str
    tasks: int
    exit_code: int
    application: str = ""  # once it is acknowledged


class Monkey:
    """Each daemon suffers one thing at a time, and several may suffer at once."""

    def __init__(self, cluster, pair, dice):
        self.cluster, self.pair, self.dice = cluster, pair, dice
        self.daemons = {daemon.name: daemon for daemon in cluster.daemons}
        self.confs = {name: cluster.dir / f"conf-{name}" for name in [*pair.ports, *NODES]}
        self.cures = {}  # by name: when, and what
        self.blows = Counter()

    def strike(self):
        name = self.dice.choice([*self.pair.ports, *self.pair.ports, *NODES, "zookeeper"])
        if name in self.cures:
            return
        daemon = self.daemons[name]
        assert daemon.process.poll() is None, f"{name} has died by itself"
        due = time.monotonic() + self.dice.uniform(0, 2 * TIMEOUT_SECONDS)
        if self.dice.random() < 0.6:
            daemon.kill()
            self.cures[name] = (due, lambda: self.restart(daemon))
            self.blows[f"{name.rstrip('0123456789')} killed"] += 1
        else:
            daemon.process.send_signal(signal.SIGSTOP)
            self.cures[name] = (due, lambda: daemon.process.send_signal(signal.SIGCONT))
            self.blows[f"{name.rstrip('0123456789')} frozen"] += 1

    def restart(self, daemon):
        conf = self.confs.get(daemon.name)
        again = self.cluster.spawn(daemon.name, *daemon.process.args, conf=conf)
        again.is_java, again.farewell = daemon.is_java, daemon.farewell
        self.daemons[daemon.name] = again

    def cure(self, now):
        for name in [name for name, (due, _) in self.cures.items() if due <= now]:
            self.cures.pop(name)[1]()

    def run_until(self, end):
        next_blow = time.monotonic()
        try:
            while (now := time.monotonic()) < end:
                self.cure(now)
                if now >= next_blow:
                    self.strike()
                    next_blow = now + self.dice.uniform(0, 6)
                time.sleep(0.02)
        finally:
            self.cure(float("inf"))


def submit_until(cluster, end, dice):
    """Each task signs the job's file as it begins and as it ends."""
    jobs = []
    while time.monotonic() < end:
        job = Job(f"job{len(jobs)}", dice.randint(1, 4), dice.choice([0, 0, 0, 3]))
        book = cluster.dir / "books" / job.name
        script = (
            f"echo began $HEDDLE_INDEX >>{book}; sleep {dice.uniform(0, 8):.2f}; "
            f"echo ended $HEDDLE_INDEX >>{book}; exit {job.exit_code}"
        )
        words = ("--name", job.name, "--memory", 128, "-n", job.tasks, "--", "sh", "-c", script)
        done = cluster.heddle("run", "--detach", *words)
        job.application = done.stdout.strip() if done.returncode == 0 else ""
        jobs.append(job)
        time.sleep(dice.uniform(0, 1.5))
    return jobs


def ended_applications(cluster, pair):
    leader = next((name for name in pair.ports if pair.state(name) == "ACTIVE"), None)
    if leader is None:
        return None
    cluster.ports = pair.ports[leader]
    rows = cluster.rest("apps")["apps"]["app"]
    is_over = all(row["state"] in ("FINISHED", "FAILED", "KILLED") for row in rows)
    return {row["id"]: row for row in rows} if is_over else None


def faults_of(cluster, job, applications):
    book = cluster.dir / "books" / job.name
    signed = sorted(book.read_text().splitlines()) if book.exists() else []
    whole = sorted(f"{word} {index}" for word in ("began", "ended") for index in range(job.tasks))
    # One that was not acknowledged may have been taken all the same, but only once.
    if signed != whole and (job.application or signed):
        yield f"{job}: its tasks signed {signed}"
    if job.application:
        row = applications.get(job.application, {"state": "lost"})
        right = ("FINISHED", "FAILED" if job.exit_code else "SUCCEEDED")
        if (row["state"], row.get("finalStatus")) != right:
            yield f"{job}: {row['state']}, {row.get('finalStatus')}: {row.get('diagnostics')}"


def leftovers(cluster):
    places = cluster.nodes.values()
    folders = [path for place in places for path in place.local.rglob("application_*")]
    processes = [pid for place in places for pid in cluster.processes_inside(place.local)]
    return folders + processes + [g for g in cluster.cgroups() if g.name.startswith("container_")]


def test_every_acknowledged_job_ends_rightly(cluster):
    (cluster.dir / "books").mkdir()
    cluster.yarn |= {
        "hadoop.zk.timeout-ms": TIMEOUT_SECONDS * 1000,
        "yarn.scheduler.minimum-allocation-mb": 128,
        "yarn.resourcemanager.max-completed-applications": 100_000,
    }
    cluster.capacity["yarn.scheduler.capacity.maximum-am-resource-percent"] = 0.2
    pair = Pair(cluster, start_zookeeper(cluster, {"tickTime": 500}).address)
    pair.start_both()
    for name in NODES:
        cluster.start_node(name)
    cluster.wait_for_nodes(len(NODES))

    monkey = Monkey(cluster, pair, random.Random(SEED))
    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor() as pool:
        stream = pool.submit(submit_until, cluster, end, random.Random(-SEED - 1))
        monkey.run_until(end)
        jobs = stream.result()

    applications = wait_for("all jobs to end", lambda: ended_applications(cluster, pair), 240)
    acknowledged = [job for job in jobs if job.application]
    print(f"{len(acknowledged)} of {len(jobs)} jobs acknowledged under {dict(monkey.blows)}")
    assert [fault for job in jobs for fault in faults_of(cluster, job, applications)] == []
    assert len(acknowledged) > len(jobs) / 2
    wait_for("every process and folder to go", lambda: not leftovers(cluster))
    assert cluster.rest("metrics")["clusterMetrics"]["containersAllocated"] == 0
