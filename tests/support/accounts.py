"""Real accounts that live as long as a test run. Making them needs root."""

import os
import pwd
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int

    def process_options(self) -> dict[str, Any]:
        """For subprocess.run and Popen."""
        return {"user": self.uid, "group": self.gid, "extra_groups": []}

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Sockets and files made in this block belong to the account."""
        os.setegid(self.gid)
        os.seteuid(self.uid)
        try:
            yield
        finally:
            os.seteuid(0)
            os.setegid(0)


@contextmanager
def temporary_account(stem: str) -> Iterator[Account]:
    name = f"heddle-{stem}-{os.getpid()}"
    subprocess.run(["/usr/sbin/useradd", "--no-create-home", "--user-group", name], check=True)
    try:
        entry = pwd.getpwnam(name)
        yield Account(name, entry.pw_uid, entry.pw_gid)
    finally:
        subprocess.run(["/usr/sbin/userdel", "--force", name], check=True, capture_output=True)
