"""The values that cases are written in."""

from typing import Any

Table = dict[str, Any]
UNKNOWN = "?"  # to be recorded


class Failure(Exception):
    """The manager did something that the case does not allow."""


def flat(table: Table, prefix: str = "") -> Table:
    """Undoes TOML's nesting of dotted keys."""
    result: Table = {}
    for key, value in table.items():
        result |= (
            flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return result


def holds(wanted: Any, seen: Any) -> bool:
    if isinstance(wanted, list):
        return isinstance(seen, int) and wanted[0] <= seen <= wanted[1]
    return wanted in (seen, UNKNOWN)
