"""Reading and changing a set's data by path. The data may be any shape: drafts can be invalid."""

from typing import Any

from policyhub.authoring.problems import Path


def as_list(value: Any) -> list[Any]:
    """The value as a list. As in the format, a single value stands for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def as_map(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def get(data: Any, path: Path) -> Any:
    for step in path:
        if isinstance(step, str):
            data = as_map(data).get(step)
        else:
            data = next(iter(as_list(data)[step : step + 1]), None)
    return data


def put(data: Any, path: Path, value: Any) -> Any:
    """Sets a value and returns the data, in place if possible. An index past the end appends."""
    if not path:
        return value
    step, inner = path[0], put(get(data, path[:1]), path[1:], value)
    if isinstance(step, str):
        data = as_map(data)
        data[step] = inner
    else:
        data = as_list(data)
        data[step : step + 1] = [inner]
    return data


def drop(data: dict[str, Any], path: Path, *, keep: int = 0) -> None:
    """Remove a value, and whatever that leaves empty below the first `keep` steps."""
    parent, step = get(data, path[:-1]), path[-1]
    if isinstance(step, str):
        if not isinstance(parent, dict) or step not in parent:
            return
        del parent[step]
    else:
        parent = as_list(parent)
        if step >= len(parent):
            return
        del parent[step]
        put(data, path[:-1], parent)
    if not parent and len(path) > keep + 1:
        drop(data, path[:-1], keep=keep)
