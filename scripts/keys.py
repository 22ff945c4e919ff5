"""Brings the table of docs/keys.md into line with the code. Usage: keys.py [PROGRAM]

The keys and their defaults are what the daemons ask for when they read the sites below. A key that
is read only under some condition needs a site that meets it. Words in the column of defaults, and
the last column, are the writer's, and are kept.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/keys.md"
HEADING = "| Key | Default | Read by | See |\n|---|---|---|---|\n"
UNDESCRIBED = "?"
CAPACITY = "yarn.scheduler.capacity."

# Names in capitals stand for any name. QUEUE, in the table, stands for any of these paths.
QUEUE_PATH = re.compile(r"(?<=capacity\.)root(\.(PARENT|LEAF|MANAGED|FLEXIBLE|default|\*))*(?=\.)")
TEMPLATE_KEY = re.compile(r"(.*?template\.).*")
QUEUES = {
    "root.queues": "PARENT,MANAGED,FLEXIBLE",
    "root.PARENT.capacity": "100",
    "root.PARENT.queues": "LEAF",
    "root.PARENT.LEAF.capacity": "100",
    "root.PARENT.LEAF.user-settings.USER.weight": "1",
    "root.accessible-node-labels.LABEL.capacity": "100",
    "root.PARENT.accessible-node-labels.LABEL.capacity": "100",
    "root.PARENT.LEAF.accessible-node-labels.LABEL.capacity": "100",
    "root.MANAGED.capacity": "0",
    "root.MANAGED.auto-create-child-queue.enabled": "true",
    "root.FLEXIBLE.capacity": "0",
    "root.FLEXIBLE.auto-queue-creation-v2.enabled": "true",
    "user.USER.max-parallel-apps": "1",
}
SITES: list[dict[str, str]] = [
    {},
    {
        **{CAPACITY + key: value for key, value in QUEUES.items()},
        **{
            f"{prefix}.proxyuser.USER.{ending}": "*"
            for prefix in ("hadoop", "yarn.resourcemanager")
            for ending in ("users", "groups", "hosts")
        },
        "yarn.resource-types": "TYPE",
        "yarn.nodemanager.resource-type.TYPE": "1",
        "yarn.nodemanager.admin-env.VARIABLE": "1",
        "yarn.resource.dynamic.nodes": "HOST:1",
        "yarn.resource.dynamic.HOST:1.memory": "1",
        "yarn.node-labels.enabled": "true",
        "yarn.log-aggregation-enable": "true",
        "yarn.resourcemanager.scheduler.monitor.enable": "true",
        "yarn.resourcemanager.recovery.enabled": "true",
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.nodemanager.health-checker.scripts": "SCRIPT",
        "yarn.nodemanager.health-checker.SCRIPT.path": "/bin/true",
        "yarn.nodemanager.node-labels.provider": "script",
        "yarn.nodemanager.node-labels.provider.script.path": "/bin/true",
        "dfs.ha.namenodes.SERVICE": "NAMENODE",
        "dfs.namenode.rpc-address.SERVICE.NAMENODE": "localhost",
    },
    {
        "yarn.resourcemanager.scheduler.class": "FairScheduler",
        "yarn.scheduler.fair.preemption": "true",
        "yarn.resource-types": "TYPE",
        "net.topology.node.switch.mapping.impl": "TableMapping",
        "net.topology.table.file.name": "/dev/null",
        "yarn.nodemanager.node-labels.provider": "config",
    },
    {CAPACITY + "mapping-rule-format": "json"},
    {
        "yarn.resourcemanager.ha.enabled": "true",
        "yarn.resourcemanager.ha.rm-ids": "ID,OTHER",
        **{f"yarn.resourcemanager.hostname.{name}": "localhost" for name in ("ID", "OTHER")},
        "yarn.resourcemanager.cluster-id": "CLUSTER",
        "hadoop.zk.address": "localhost",
    },
]


@dataclass
class Key:
    defaults: set[str | None] = field(default_factory=set)
    daemons: set[str] = field(default_factory=set)

    def default(self) -> str | None:
        """None if the code has no one default."""
        stated = self.defaults - {None}
        return stated.pop() if len(stated) == 1 else None


def pattern_of(key: str) -> str:
    key = key.replace("HOST:1", "HOST:PORT").replace(".OTHER", ".ID")
    key = key.replace("<label>", "LABEL").replace("checker.script.", "checker.SCRIPT.")
    return TEMPLATE_KEY.sub(r"\1SETTING", QUEUE_PATH.sub("QUEUE", key))


def asked_keys(program: Path) -> dict[str, Key]:
    keys: dict[str, Key] = {}
    for site in SITES:
        with TemporaryDirectory() as empty:
            settings = [f"-D{key}={value}" for key, value in site.items()]
            command = [str(program), "list-keys", "--config", empty, *settings]
            listed = subprocess.run(command, stdout=subprocess.PIPE, env={}, check=True).stdout
        for daemon, asked in json.loads(listed).items():
            for name, default in asked.items():
                key = keys.setdefault(pattern_of(name), Key())
                key.defaults.add(default)
                key.daemons.add(daemon)
    # The names without a dot are the elements of a Fair Scheduler's file.
    return {name: key for name, key in keys.items() if "." in name}


def rows_of(page: str) -> dict[str, list[str]]:
    """The cells after the first, by key."""
    lines = page.partition(HEADING)[2].splitlines()
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {row[0].strip("`"): row[1:] for row in cells}


def pages_that_name(key: str) -> str:
    """A first guess, for a new row. The pages often give only a key's ending."""
    pages = {page: page.read_text() for page in sorted(PAGE.parent.glob("*.md")) if page != PAGE}
    parts = key.split(".")
    for ending in (".".join(parts[start:]) for start in range(len(parts) - 1)):
        for where in (r"^\| [^|]*", ""):  # the first column of a table, and else anywhere
            named = re.compile(rf"{where}`[….]*{re.escape(ending)}`", re.MULTILINE)
            if found := [page for page, text in pages.items() if named.search(text)]:
                return f"[{found[0].stem}]({found[0].name})"
    return ""


def default_cell(written: str, default: str | None) -> str:
    """A value at the start is the code's. The words after it, or in its place, are kept."""
    value = re.match(r"`[^`]*`|none$|\?$", written)
    if not value:
        return written
    if default is None:
        return "none" if written == "none" else UNDESCRIBED
    return (f"`{default}`" if default.strip() else "none") + written[value.end() :]


def mended(page: str, keys: dict[str, Key]) -> str:
    old = rows_of(page)
    table = ""
    for name, key in sorted(keys.items()):
        written, _, pages = old.get(name) or (UNDESCRIBED, "", pages_that_name(name))
        default = default_cell(written, key.default())
        readers = "both" if len(key.daemons) > 1 else next(iter(key.daemons))
        table += f"| `{name}` | {default} | {readers} | {pages} |\n"
    return page.partition(HEADING)[0] + HEADING + table


if __name__ == "__main__":
    heddle = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build/heddle"
    PAGE.write_text(mended(PAGE.read_text(), asked_keys(heddle.absolute())))
    for unknown, row in rows_of(PAGE.read_text()).items():
        if row[0] == UNDESCRIBED:
            print(f"{unknown} has no fixed default: write `none`, or words, in place of its ?")
