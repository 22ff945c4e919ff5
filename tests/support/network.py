"""Two machines on a private wire, made of network namespaces. Making them needs root."""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

HERE, THERE = "192.0.2.1", "192.0.2.2"
_CLONE_NEWNET = 0x40000000
_LIBC = ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _open_own_namespace(stack: ExitStack) -> int:
    namespace = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    stack.callback(os.close, namespace)
    return namespace


def _ip(*commands: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


@dataclass(frozen=True)
class Wire:
    here: int
    there: int

    @contextmanager
    def from_there(self) -> Iterator[None]:
        """Sockets and processes made in this block are on the other machine."""
        _check(_LIBC.setns(self.there, _CLONE_NEWNET))
        try:
            yield
        finally:
            _check(_LIBC.setns(self.here, _CLONE_NEWNET))


@contextmanager
def private_wire() -> Iterator[Wire]:
    """Moves this thread, and so what it starts, to the machine at HERE."""
    with ExitStack() as stack:
        stack.callback(_LIBC.setns, _open_own_namespace(stack), _CLONE_NEWNET)
        _check(_LIBC.unshare(_CLONE_NEWNET))
        there = _open_own_namespace(stack)
        _check(_LIBC.unshare(_CLONE_NEWNET))
        wire = Wire(_open_own_namespace(stack), there)
        _ip(f"link add here type veth peer name there netns /proc/{os.getpid()}/fd/{there}")
        _ip("link set lo up", f"address add {HERE}/24 dev here", "link set here up")
        with wire.from_there():
            _ip("link set lo up", f"address add {THERE}/24 dev there", "link set there up")
        yield wire
