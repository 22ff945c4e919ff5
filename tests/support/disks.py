"""A file system of a test's own, which it may fill."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.cluster import Cluster


@dataclass
class Disk:
    path: Path
    megabytes: int

    def fill(self, percent: int) -> None:
        """Makes one file take that share of the disk, beside whatever else is there."""
        size = (self.megabytes << 20) * percent // 100
        with (self.path / "filler").open("ab") as filler:
            filler.truncate(size)
            if size:
                os.posix_fallocate(filler.fileno(), 0, size)


@contextmanager
def small_disk(cluster: Cluster, megabytes: int) -> Iterator[Disk]:
    path = cluster.dir / "disk"
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "heddle-test", str(path)]
    if subprocess.run(mount, capture_output=True, check=False).returncode != 0:
        pytest.skip("this account may not mount a file system")
    try:
        yield Disk(path, megabytes)
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)
