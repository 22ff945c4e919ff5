"""Where Heddle and Hadoop are."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
# These JVMs live for seconds, on few cores.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@cache
def hadoop_home() -> Path:
    """Fetches Hadoop on first use."""
    setup = subprocess.run([TESTS / "hadoop/setup"], check=True, stdout=subprocess.PIPE, text=True)
    return Path(setup.stdout.splitlines()[-1])


def hadoop_yarn() -> Path:
    return hadoop_home() / "bin/yarn"


def hadoop_jar(name: str) -> Path:
    return next((hadoop_home() / "share/hadoop/common/lib").glob(f"{name}-[0-9]*.jar"))


def java_home() -> Path:
    return Path(shutil.which("java") or "/usr/bin/java").resolve().parent.parent


def under_test() -> Path:
    """$YARN_BIN, or else build/heddle. The value "hadoop" tries a test on Hadoop itself."""
    name = os.environ.get("YARN_BIN")
    if name == "hadoop":
        return hadoop_yarn()
    path = Path(name).absolute() if name else TESTS.parent / "build/heddle"
    if not os.access(path, os.X_OK):
        raise FileNotFoundError(f"{path} is not built: run make, or set YARN_BIN")
    return path
