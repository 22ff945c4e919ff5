"""Runs clang-tidy on all of our code in a configured build tree.

In a unity build, each run covers a dozen source files and reads their headers once. A unit that
passed is not checked again until its text, its flags, the checks or clang-tidy change.
"""

import argparse
import hashlib
import json
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
CHECKS = ROOT / ".clang-tidy"
GENERATED = re.compile(r"_protos\.dir/|\.pb\.cc$|/ui_bundle\.cc$")


@dataclass(frozen=True)
class Unit:
    file: str
    command: str
    directory: str

    def fingerprint(self) -> str:
        words = shlex.split(self.command)
        words[words.index("-o") + 1] = "-"
        words.remove("-c")
        # Unlike plain -E, this keeps comments and macros.
        whole = subprocess.run(
            [*words, "-E", "-frewrite-includes"], cwd=self.directory, capture_output=True
        )
        tool = subprocess.run([TIDY, "--version"], capture_output=True, check=True)
        parts = (
            whole.stdout,
            whole.stderr,
            self.command.encode(),
            CHECKS.read_bytes(),
            tool.stdout,
        )
        return hashlib.sha256(b"\0".join(parts)).hexdigest()


def units(tree: Path, only: str) -> list[Unit]:
    entries = json.loads((tree / "compile_commands.json").read_text())
    return [
        Unit(entry["file"], entry["command"], entry["directory"])
        for entry in entries
        if not GENERATED.search(entry["file"]) and re.search(only, entry["file"])
    ]


def is_clean(tree: Path, unit: Unit) -> bool:
    passed = tree / "tidy" / unit.fingerprint()
    if passed.exists():
        return True
    started = time.monotonic()
    run = subprocess.run(
        [TIDY, "--quiet", f"--config-file={CHECKS}", f"-p={tree}", unit.file],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    name = re.sub(r".*/CMakeFiles/|\.dir/Unity", "", unit.file).removeprefix(f"{ROOT}/")
    findings = f"\n{run.stdout}" if run.returncode else ""
    print(f"clang-tidy {name} ({time.monotonic() - started:.0f} s){findings}", flush=True)
    if run.returncode == 0:
        passed.parent.mkdir(exist_ok=True)
        passed.touch()
    return run.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="such as build/release")
    parser.add_argument("--only", default="", help="a pattern for the units' paths, such as /web/")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()

    chosen = units(arguments.tree, arguments.only)
    if not chosen:
        sys.exit("there is nothing to check")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda unit: is_clean(arguments.tree, unit), chosen))
    if not all(results):
        sys.exit(f"clang-tidy has findings in {results.count(False)} of {len(results)} units")


if __name__ == "__main__":
    main()
