"""Measures Heddle over real RPC, beside Hadoop in the same run.

    make bench PROFILES='churn launch'

The load generator in load/ simulates nodes and application masters. For `launch` it uses a real
node.
"""

import argparse
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from support.cluster import Cluster
from support.programs import hadoop_yarn, under_test

Figures = dict[str, float]
CAPACITY = "yarn.scheduler.capacity."

# What a site that wants speed would set on Hadoop. Heddle gets the same file.
TUNED: dict[str, object] = {
    CAPACITY + "per-node-heartbeat.maximum-offswitch-assignments": 1000,
    CAPACITY + "per-node-heartbeat.maximum-container-assignments": -1,
    CAPACITY + "node-locality-delay": -1,
    CAPACITY + "maximum-am-resource-percent": 1,
    CAPACITY + "maximum-applications": 100000,
    CAPACITY + "resource-calculator": (
        "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
    ),
}


@dataclass
class Profile:
    parents: int
    leaves_each: int
    load: str


PROFILES = {
    "churn": Profile(10, 10, "-nodes 2000 -apps 100 -ask 1000"),
    "full": Profile(20, 50, "-nodes 2000 -gb 128 -apps 1000 -ask 400 -poll 1s"),
}


def queue_tree(profile: Profile) -> dict[str, object]:
    parents = [f"p{number}" for number in range(profile.parents)]
    settings: dict[str, object] = {CAPACITY + "root.queues": ",".join(parents)}
    for number, parent in enumerate(parents):
        prefix = f"{CAPACITY}root.{parent}."
        first = number * profile.leaves_each
        leaves = [f"q{first + offset}" for offset in range(profile.leaves_each)]
        settings[prefix + "capacity"] = 100 / profile.parents
        settings[prefix + "queues"] = ",".join(leaves)
        for leaf in leaves:
            settings[f"{prefix}{leaf}.capacity"] = 100 / profile.leaves_each
            settings[f"{prefix}{leaf}.user-limit-factor"] = -1
    return settings


def load_command(cluster: Cluster, arguments: str) -> list[Path | str]:
    binary = cluster.dir / "load"
    source = Path(__file__).with_name("load")
    subprocess.run(["go", "build", "-buildvcs=false", "-o", binary, "."], cwd=source, check=True)
    ports = cluster.ports
    return [
        binary,
        f"-client={ports['client']}",
        f"-scheduler={ports['scheduler']}",
        f"-tracker={ports['resource-tracker']}",
        *arguments.split(),
    ]


def run_load(cluster: Cluster, arguments: str) -> Figures:
    done = cluster.run(*load_command(cluster, arguments), timeout=600)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    figures: Figures = json.loads(done.stdout)
    return figures


def resident_mb(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 2**20


def measure_launch(program: Path) -> Figures:
    with Cluster() as cluster:
        cluster.extra_env["HADOOP_OPTS"] = ""
        manager = cluster.start_manager(program)
        node = cluster.start_node(program=program)
        time.sleep(8)  # so that both are idle
        idle = {
            "manager_mb": resident_mb(manager.process.pid),
            "node_mb": resident_mb(node.process.pid),
        }
        return run_load(cluster, "-launches 15") | idle


def measure_load(program: Path, profile: Profile) -> Figures:
    with Cluster() as cluster:
        cluster.capacity = queue_tree(profile) | TUNED
        cluster.extra_env = {
            "HADOOP_LOG_LEVEL": "WARN",
            "HADOOP_OPTS": "-Xmx12g -XX:+UseParallelGC",
        }
        pid = cluster.start_manager(program).process.pid
        # On two cores the JVM needs a minute to reach its speed.
        warm_up = "60s" if program == hadoop_yarn() else "15s"
        queues = profile.parents * profile.leaves_each
        return run_load(cluster, f"{profile.load} -queues {queues} -warm {warm_up} -pid {pid}")


def measure(program: Path, name: str) -> Figures:
    return measure_launch(program) if name == "launch" else measure_load(program, PROFILES[name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="+", choices=[*PROFILES, "launch"])
    for name in parser.parse_args().profiles:
        ours, theirs = measure(under_test(), name), measure(hadoop_yarn(), name)
        print(f"\n{name:<24}{'Heddle':>12}{'Hadoop':>12}")
        for figure, value in ours.items():
            print(f"{figure:<24}{value:>12g}{theirs[figure]:>12g}", flush=True)


if __name__ == "__main__":
    main()
