"""Checks that each room includes only the rooms that it declares, and that the core stays pure."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PURE_ROOMS = {"model", "scheduler", "cluster"}

# What a pure room may not reach, itself or through a header of base.
IMPURE_HEADER = re.compile(
    r"""base/(address|clock|log|random)\.h
    | .*\.pb\.h
    | <(atomic|barrier|condition_variable|future|latch|mutex|semaphore|shared_mutex|thread)>
    | <(csignal|cstdio|ctime|filesystem|fstream|iostream|syncstream)>
    | <(absl/(log|random|synchronization|time)/.*|fmt/os\.h)>
    | <(?!absl/|fmt/).*\.(h|hpp)>
    """,
    re.VERBOSE,
)
IMPURE_CALL = re.compile(r"_clock::now\b|\brandom_device\b|\bgetenv\b|\bfmt::print\b")
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|(<[^>]+>))')
ROOMS_ARGUMENT = re.compile(r"heddle_room\([^)]*?\bROOMS((?:\s+[a-z_]+\b)+)")


def allowed_rooms(room: Path) -> set[str]:
    """The room itself, base, and the ROOMS of its CMakeLists.txt."""
    recipe = room / "CMakeLists.txt"
    declared = ROOMS_ARGUMENT.search(recipe.read_text()) if recipe.exists() else None
    return {room.name, "base", *(declared[1].split() if declared else [])}


def includes(file: Path) -> Iterator[tuple[int, str]]:
    """Our own headers come without their quotes, and others with their angle brackets."""
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if found := INCLUDE.match(line):
            yield number, found[1] or found[2]


def is_impure(header: str, src: Path) -> bool:
    if IMPURE_HEADER.fullmatch(header):
        return True
    is_ours = header.startswith("base/") and (src / header).exists()
    return is_ours and any(is_impure(inner, src) for _, inner in includes(src / header))


def room_faults(room: Path, file: Path) -> Iterator[str]:
    allowed = allowed_rooms(room)
    for number, header in includes(file):
        other = header.lstrip("<").split("/")[0]
        is_ours = not header.startswith("<") or (room.parent / other).is_dir()
        if is_ours and (other not in allowed or ".." in header):
            yield f"{file}:{number}: {room.name} may include only {', '.join(sorted(allowed))}"


def purity_faults(room: Path, file: Path) -> Iterator[str]:
    remedy = f"{room.name} is pure: pass in the time and other facts, and return what is to be done"
    for number, header in includes(file):
        if is_impure(header, room.parent):
            yield f"{file}:{number}: includes {header}, but {remedy}"
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if call := IMPURE_CALL.search(line.partition("//")[0]):
            yield f"{file}:{number}: uses {call[0]}, but {remedy}"


def faults(src: Path) -> Iterator[str]:
    for room in sorted(path for path in src.iterdir() if path.is_dir()):
        if room.name in PURE_ROOMS and (impure := allowed_rooms(room) - PURE_ROOMS - {"base"}):
            yield f"{room}/CMakeLists.txt: a pure room may not use {', '.join(sorted(impure))}"
        for file in sorted([*room.rglob("*.h"), *room.rglob("*.cc")]):
            yield from room_faults(room, file)
            if room.name in PURE_ROOMS:
                yield from purity_faults(room, file)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parent.parent / "src")) or 0)
