"""Reads the worked examples of a page of the manual as cases. README.md has the conventions."""

import re
import shlex
from collections.abc import Iterator
from xml.etree import ElementTree

from conformance.case import Failure, Table

_EXAMPLE = re.compile(r"^(#+) (Example.*?)\n(.*?)(?=^(?!\1#)#+ [A-Z]|\Z)", re.MULTILINE | re.DOTALL)
_PIECE = re.compile(r"^```(\w*)\n(.*?)^```$|((?:^\|[^\n]*\n)+)", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"<!--\s*([\w-]+)\.xml\s*-->")
_SECTION_OF = {"yarn-site": "yarn", "core-site": "core", "resource-types": "resource-types"}
_QUEUE_PREFIX = "yarn.scheduler.capacity."
_SIZE = re.compile(r"(?:(\d+) x )?([\d.]+) ([MG])B(?:, (\d+) vcores?)?")


def examples(page: str) -> Iterator[tuple[str, Table]]:
    """Each example's heading, and its case."""
    for _, heading, text in _EXAMPLE.findall(page):
        case: Table = {"script": {"steps": []}}
        for language, block, table in _PIECE.findall(text):
            if language == "xml":
                _add_file(case, block)
            elif language == "sh":
                case["script"]["steps"] += _commands(block)
            elif table:
                case["script"]["steps"] += _steps(table)
        if case.get("yarn", {}).get("yarn.node-labels.enabled") == "true":
            case["labels"] = {}
        yield heading, case


def _add_file(case: Table, block: str) -> None:
    if not (named := _FILE_NAME.search(block)):
        raise Failure("an example's XML must name its file, as in <!-- yarn-site.xml -->")
    if named[1] == "fair-scheduler":
        case["fair"] = block
        return
    properties = {
        each.findtext("name", ""): each.findtext("value", "")
        for each in ElementTree.fromstring(f"<block>{block}</block>").iter("property")
    }
    if named[1] != "capacity-scheduler":
        case.setdefault(_SECTION_OF[named[1]], {}).update(properties)
        return
    queues = {key.removeprefix(_QUEUE_PREFIX): value for key, value in properties.items()}
    if case["script"]["steps"]:
        case["script"]["steps"].append({"edit": queues})
    else:
        case.setdefault("queues", {}).update(queues)


def _commands(block: str) -> list[Table]:
    lines = [shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines()]
    return [{"command": words} for words in lines if words[:1] in (["yarn"], ["heddle"])]


def _size(text: str) -> tuple[int, int, int | None]:
    """The count, the megabytes and the vcores of "3 x 2 GB, 1 vcore"."""
    if not (size := _SIZE.fullmatch(text)):
        raise Failure(f'"{text}" is not a size such as "8 GB" or "3 x 512 MB, 2 vcores"')
    mb = round(float(size[2]) * (1024 if size[3] == "G" else 1))
    return int(size[1] or 1), mb, int(size[4]) if size[4] else None


def _steps(table: str) -> list[Table]:
    header, _, *lines = [
        [cell.replace("`", "").strip() for cell in line.strip("|").split("|")]
        for line in table.splitlines()
    ]
    rows = [{k: v for k, v in zip(header, line, strict=True) if v} for line in lines]
    reader = {"Node": _node, "Queue": _queue, "Application": _application}.get(header[0])
    steps = [step for row in rows for step in reader(row)] if reader else []
    # What a table states holds once all of its rows have happened.
    facts = {key: value for step in steps for key, value in step.get("expect", {}).items()}
    return [step for step in steps if "expect" not in step] + ([{"expect": facts}] if facts else [])


def _node(row: Table) -> Iterator[Table]:
    _, mb, vcores = _size(row["Size"])
    yield {"add": row["Node"], "mb": mb, "vcores": vcores or 32}


def _queue(row: Table) -> Iterator[Table]:
    label = row.get("Partition", "default").replace("<DEFAULT_PARTITION>", "default")
    place = row["Queue"] + ("" if label == "default" else f"@{label}")
    for column, fact in (("Guarantee", "min"), ("Fair share", "min"), ("Maximum", "max")):
        if column in row:
            _, mb, vcores = _size(row[column])
            figure = mb if vcores is None else f"{mb} mb, {vcores} vcores"
            yield {"expect": {f"{fact}.{place}": figure}}


def _application(row: Table) -> Iterator[Table]:
    name = row["Application"]
    if "User" in row:
        submission = {"submit": name, "user": row["User"], "queue": row.get("Queue", "default")}
        if refusal := {"refused": "FAILED", "rejected": "YarnException"}.get(
            row.get("Lands in", "")
        ):
            yield submission | {"refused": refusal}
            return
        yield submission | {"tags": row.get("Tags", "").split()}
    if "Asks for" in row:
        count, mb, vcores = _size(row["Asks for"])
        shape = {"mb": mb, "vcores": vcores or 1, "label": row.get("Label")}
        yield {"ask": name, "count": count, **shape}
    if "Lands in" in row:
        yield {"expect": {f"queue.{name}": row["Lands in"]}}
    for column, cell in row.items():
        if counted := re.fullmatch(r"(Holds|Preempted)(?: (?:in|on) (\S+))?", column):
            fact = "containers" if counted[1] == "Holds" else "preempted"
            yield {"expect": {f"{fact}.{name}@{counted[2] or ''}".removesuffix("@"): int(cell)}}
