"""Plays each worked example of the manual, and checks the figures that its page states."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from conformance.case import Failure, Table
from conformance.manual import examples
from conformance.scenario import Scenario
from support.cluster import Cluster

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ["queues", "node-labels", "preemption", "placement", "fair-scheduler"]


class Example(Scenario):
    """Has the steps that an operator takes."""

    def edit(self, queues: Table) -> None:
        self._queues |= queues
        self._write(self._queues)

    def command(self, words: list[str]) -> None:
        """The page's names for nodes stand for the simulated nodes' addresses."""
        hosts = {name: node.host for name, node in self._nodes.items()}
        words = [re.sub(r"[\w.-]+", lambda name: hosts.get(name[0], name[0]), w) for w in words]
        run = self._cluster.hadoop if words[0] == "yarn" else self._cluster.heddle
        finished = run(*words[1:])
        if finished.returncode != 0:
            raise Failure(f"{words} failed: {finished.stdout}{finished.stderr}")
        listed = self._cluster.rest("nodes")["nodes"].get("node", [])
        labels = {row["nodeHostName"]: "".join(row.get("nodeLabels", [])) for row in listed}
        for node in self._nodes.values():
            node.label = labels[node.host]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_hold(page: str) -> None:
    cases = list(examples((DOCS / f"{page}.md").read_text()))
    assert cases, "the page has no example"
    for heading, case in cases:
        steps = case["script"]["steps"]
        assert any("expect" in step for step in steps), f"{heading} states no figures"
        with Cluster() as cluster, ExitStack() as stack:
            example = Example(case, cluster, False, stack)
            try:
                example.play()
            except Exception as error:
                error.add_note(f"at {example.where} of {heading}: {cluster.log_tails()}")
                raise
            assert not cluster.stop()
