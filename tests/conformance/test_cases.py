"""Each file in cases/ is a test."""

import json
import os
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

from conformance.case import UNKNOWN
from conformance.scenario import Scenario
from support.cluster import Cluster

CASES = sorted(Path(__file__).with_name("cases").glob("*.toml"))
BLANK = json.dumps(UNKNOWN)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(cluster: Cluster, path: Path) -> None:
    text, recording = path.read_text(), bool(os.environ.get("RECORD"))
    case = tomllib.loads(text)
    if case["source"] == "spec" and os.environ.get("YARN_BIN") == "hadoop":
        pytest.skip("Heddle differs from Hadoop here on purpose")
    assert recording or BLANK not in text, "the case has values that are not recorded yet"

    with ExitStack() as stack:
        scenario = Scenario(case, cluster, recording, stack)
        try:
            scenario.play()
        except Exception as error:
            error.add_note(f"at {scenario.where} of {path.name}")
            raise

    if scenario.recorded:
        for value in scenario.recorded:
            text = text.replace(BLANK, json.dumps(value), 1)
        path.write_text(text)
    assert not scenario.faults
