"""Times a restart and a failover of the manager, beside Hadoop's in the same run.

    make bench-recovery ROUNDS=5

Each figure is from `kill -9` to the first instruction of a new job's task, with one node and a
job that runs throughout. A restart begins at once. The daemons have default settings, but that
Hadoop's are told to recover. The job is a `heddle run`, sent again until it is taken.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from support.cluster import Cluster, wait_for
from support.pair import MANAGER, Pair
from support.programs import hadoop_yarn, under_test
from support.zookeeper import start_zookeeper

PATIENCE = 300
Round = Callable[[int], float]


def use_defaults(cluster: Cluster) -> None:
    for key in ("connect.max-wait.ms", "connect.retry-interval.ms"):
        del cluster.yarn[MANAGER + key]
    cluster.yarn[MANAGER + "recovery.enabled"] = True
    cluster.capacity["yarn.scheduler.capacity.maximum-am-resource-percent"] = 1
    # Tests run Java for a quick start, and a site does not.
    cluster.extra_env["HADOOP_OPTS"] = ""


def start_job(cluster: Cluster, name: str, afterwards: str = "true") -> float:
    """Returns the time at which its task began."""
    mark = cluster.dir / name
    command = ("run", "--detach", "--", "sh", "-c", f"date +%s.%N >>{mark}; {afterwards}")
    wait_for("a manager", lambda: cluster.heddle(*command).returncode == 0, PATIENCE)
    return float(wait_for("the task", lambda: mark.read_text().split(), PATIENCE)[0])


def wait_until_settled(cluster: Cluster) -> None:
    def only_the_first_job_runs() -> bool:
        jobs = cluster.rest("apps?states=NEW,SUBMITTED,ACCEPTED,RUNNING")["apps"].get("app", [])
        return [job["state"] for job in jobs] == ["RUNNING"]

    wait_for("the cluster to settle", only_the_first_job_runs, PATIENCE)


def prepare_restarts(cluster: Cluster, program: Path) -> Round:
    cluster.start_manager(program)

    def restart(number: int) -> float:
        killed = time.time()
        cluster.kill_manager()
        cluster.spawn("manager", program, "resourcemanager")
        return start_job(cluster, f"job{number}") - killed

    return restart


def prepare_failovers(cluster: Cluster, program: Path) -> Round:
    pair = Pair(cluster, start_zookeeper(cluster, {"tickTime": 2000}).address)
    pair.start_both(program)

    def fail_over(number: int) -> float:
        old, new = ("rm2", "rm1") if number % 2 else ("rm1", "rm2")
        killed = time.time()
        pair.daemons[old].kill()
        seconds = start_job(cluster, f"job{number}") - killed
        pair.wait_for_leader(new)
        pair.start(old, program)
        pair.wait_for_standby(old)
        return seconds

    return fail_over


def measure(prepare: Callable[[Cluster, Path], Round], program: Path, rounds: int) -> list[float]:
    with Cluster() as cluster:
        use_defaults(cluster)
        one_round = prepare(cluster, program)
        cluster.start_node(program=program)
        start_job(cluster, "throughout", "exec sleep 86400")
        times = []
        for number in range(rounds):
            wait_until_settled(cluster)
            times.append(one_round(number))
        wait_until_settled(cluster)
        if len((cluster.dir / "throughout").read_text().split()) != 1:
            raise RuntimeError("the job that was to run throughout has run twice")
        return times


def main() -> None:
    programs = {"Heddle": under_test(), "Hadoop": hadoop_yarn()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=programs)
    options = parser.parse_args()
    for event, prepare in (("restart", prepare_restarts), ("failover", prepare_failovers)):
        medians = {}
        for name in [options.only] if options.only else programs:
            times = measure(prepare, programs[name], options.rounds)
            medians[name] = statistics.median(times)
            spread = f"{min(times):.2f} to {max(times):.2f}"
            print(f"{event:9}{name:7}{medians[name]:7.2f} s  ({spread})", flush=True)
        if not options.only:
            print(
                f"{event:9}Hadoop takes {medians['Hadoop'] / medians['Heddle']:.1f} times as long"
            )


if __name__ == "__main__":
    main()
