"""Hadoop's distributed shell."""

from pathlib import Path

from support.cluster import Cluster, Daemon
from support.programs import QUICK_JVM, hadoop_jar, hadoop_yarn

_CLIENT = "org.apache.hadoop.yarn.applications.distributedshell.Client"
_WHITELIST = "JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_CONF_DIR,PATH,JAVA_TOOL_OPTIONS"


def prepare_for_shell(cluster: Cluster) -> None:
    """Before the nodes start. Client and master stage files in a home that they must agree on."""
    cluster.extra_env["JAVA_TOOL_OPTIONS"] = f"{QUICK_JVM} -Duser.home={cluster.dir}/home"
    cluster.yarn["yarn.nodemanager.env-whitelist"] = _WHITELIST
    cluster.yarn["yarn.scheduler.minimum-allocation-mb"] = 512
    cluster.yarn["yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"] = 100


def start_shell(cluster: Cluster, script: Path, containers: int) -> Daemon:
    """The client, which exits with 0 if the application succeeds."""
    return cluster.spawn(
        "shell",
        *(hadoop_yarn(), _CLIENT),
        *("-jar", hadoop_jar("hadoop-yarn-applications-distributedshell")),
        *("-shell_command", f"bash {script}"),
        *("-num_containers", containers),
        *("-master_memory", 512),
        *("-container_memory", 512),
    )
