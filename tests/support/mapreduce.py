"""Hadoop's MapReduce, with no retries: a retry would hide a fault of the node."""

import re
from dataclasses import dataclass
from pathlib import Path

from support.accounts import Account
from support.cluster import Cluster, Daemon, Settings, free_port
from support.programs import QUICK_JVM, hadoop_home, hadoop_jar

_JVM = f"{QUICK_JVM} -Xmx256m"
_COUNTER = re.compile(r"^\t\t(.+)=(\d+)$", re.MULTILINE)


@dataclass
class Job:
    """One that has ended."""

    exit_code: int
    log: str  # what its client printed

    @property
    def application(self) -> str:
        found = re.search(r"Submitted application (application_\d+_\d+)", self.log)
        assert found, self.log
        return found[1]

    @property
    def counters(self) -> dict[str, int]:
        return {name: int(value) for name, value in _COUNTER.findall(self.log)}


def prepare_for_mapreduce(cluster: Cluster) -> None:
    """Before the daemons start. Every container takes 512 MB, and a master 1024."""
    cluster.yarn |= {
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.scheduler.minimum-allocation-mb": 512,
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100,
    }
    cluster.capacity["yarn.scheduler.capacity.maximum-am-resource-percent"] = 1
    shared = cluster.dir / "staging"
    for folder in (shared, shared / "history", shared / "history/done_intermediate"):
        folder.mkdir(exist_ok=True)
        folder.chmod(0o1777)
    cluster.mapred |= {
        "mapreduce.framework.name": "yarn",
        "mapreduce.shuffle.port": 0,
        "mapreduce.application.classpath": f"{hadoop_home()}/share/hadoop/common/lib/*",
        "mapreduce.client.completion.pollinterval": 200,
        "mapreduce.client.progressmonitor.pollinterval": 200,
        "mapreduce.task.io.sort.mb": 16,
        "mapreduce.am.max-attempts": 1,
        "yarn.app.mapreduce.am.staging-dir": f"file://{shared}",
        "yarn.app.mapreduce.am.resource.mb": 1024,
        "yarn.app.mapreduce.am.command-opts": _JVM,
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 100,
    }
    for task in ("map", "reduce"):
        own = {"memory.mb": 512, "java.opts": _JVM, "maxattempts": 1, "speculative": False}
        cluster.mapred |= {f"mapreduce.{task}.{key}": value for key, value in own.items()}


def run_example(
    cluster: Cluster,
    name: str,
    *arguments: object,
    settings: Settings | None = None,
    account: Account | None = None,
) -> Job:
    """One of Hadoop's examples, such as wordcount. The settings are given with -D."""
    words = ["jar", hadoop_jar("hadoop-mapreduce-examples"), name]
    return _run(cluster, [*words, *_defines(settings), *arguments], account)


def run_streaming(cluster: Cluster, *arguments: object, settings: Settings | None = None) -> Job:
    return _run(cluster, ["streaming", *_defines(settings), *arguments], None)


def read_output(folder: Path) -> dict[str, str]:
    """The keys and values that a job wrote as text."""
    lines = [line for part in folder.glob("part-*") for line in part.read_text().splitlines()]
    pairs = dict(line.split("\t", 1) for line in lines)
    assert len(pairs) == len(lines), "a key was written twice"
    return pairs


def prepare_for_history(cluster: Cluster) -> str:
    """Before the daemons start. Gives the history server's web address."""
    keys = ("address", "admin.address", "webapp.address")
    cluster.mapred |= {f"mapreduce.jobhistory.{key}": f"127.0.0.1:{free_port()}" for key in keys}
    web = f"http://{cluster.mapred['mapreduce.jobhistory.webapp.address']}"
    cluster.yarn["yarn.log.server.url"] = f"{web}/jobhistory/logs"
    return web


def start_history_server(cluster: Cluster) -> Daemon:
    server = cluster.spawn("history", hadoop_home() / "bin/yarn", "historyserver")
    addresses = [cluster.mapred[f"mapreduce.jobhistory.{k}"] for k in ("address", "webapp.address")]
    server.wait_for_ports([int(str(address).rpartition(":")[2]) for address in addresses])
    return server


def _defines(settings: Settings | None) -> list[str]:
    return [f"-D{key}={value}" for key, value in (settings or {}).items()]


def _run(cluster: Cluster, words: list[object], account: Account | None) -> Job:
    client = cluster.run(hadoop_home() / "bin/mapred", *words, timeout=600, account=account)
    return Job(client.returncode, client.stdout + client.stderr)
