"""Runs clang-tidy on all of our code in a configured build tree.

In a unity build, each run covers a dozen source files and reads their headers once.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GENERATED = re.compile(r"_protos\.dir/|\.pb\.cc$")


def units(tree: Path, only: str) -> list[str]:
    commands = json.loads((tree / "compile_commands.json").read_text())
    files = {command["file"] for command in commands}
    return sorted(file for file in files if not GENERATED.search(file) and re.search(only, file))


def is_clean(tree: Path, unit: str) -> bool:
    started = time.monotonic()
    run = subprocess.run(
        ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", f"-p={tree}", unit],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    name = re.sub(r".*/CMakeFiles/|\.dir/Unity", "", unit).removeprefix(f"{ROOT}/")
    findings = f"\n{run.stdout}" if run.returncode else ""
    print(f"clang-tidy {name} ({time.monotonic() - started:.0f} s){findings}", flush=True)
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
