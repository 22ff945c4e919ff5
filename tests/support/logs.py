"""Log aggregation, and the output of `yarn logs` and `heddle logs`."""

import re
from pathlib import Path

from support.cluster import Cluster, Finished, wait_for
from support.master import prepare_for_masters

POLICIES = "org.apache.hadoop.yarn.server.nodemanager.containermanager.logaggregation"
_HEADING = re.compile(
    r"Container: (\S+) on \S+\nLogAggregationType: \w+\n=+\nLogType:(.*)\n"
    r"LogLastModifiedTime:.*\nLogLength:\d+\nLogContents:\n"
)


def prepare_for_aggregation(cluster: Cluster) -> Path:
    """Before the daemons start. Gives the remote directory, which is not made yet."""
    prepare_for_masters(cluster)
    remote = cluster.dir / "remote"
    cluster.yarn["yarn.log-aggregation-enable"] = True
    cluster.yarn["yarn.nodemanager.remote-app-log-dir"] = remote
    return remote


def wait_for_log_status(cluster: Cluster, application: str, status: str = "SUCCEEDED") -> None:
    def has_it() -> bool:
        return bool(cluster.rest(f"apps/{application}")["app"]["logAggregationStatus"] == status)

    wait_for(f"the logs of {application} to be {status}", has_it)


def printed_logs(run: Finished) -> dict[tuple[str, str], str]:
    """By container and name. The pieces of one log are joined."""
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr
    logs: dict[tuple[str, str], str] = {}
    for heading in _HEADING.finditer(run.stdout):
        container, name = heading.groups()
        is_aggregated = "LogAggregationType: AGGREGATED" in heading[0]
        ending = "\n" * is_aggregated + f"End of LogType:{name}"
        text = run.stdout[heading.end() : run.stdout.index(ending, heading.end())]
        logs[container, name] = logs.get((container, name), "") + text
    return logs
