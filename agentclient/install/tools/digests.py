"""The digest of a skill's or a plugin's files, without those that hold secrets or local state.

The work is counted in units: one for each entry, and one for each 8 KiB that is read.
"""

import collections
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator
from typing import Any

from agentclient.install.tools import identity, reading
from agentclient.install.tools.reading import Reading

MAX_UNITS = 4_000  # for one digest. The files nearest the top come first.
MAX_FILE_BYTES = 4 * 1024 * 1024  # Of a larger one, only the size counts.
_UNIT_BYTES = 8 * 1024
_MAX_DEPTH = 12
_LOCAL_STATE = re.compile(
    r"node_modules|__pycache__|venv|Thumbs\.db|desktop\.ini|.*(?:\.pyc|\.log|\.swp|~)"
)
_SECRET = re.compile(
    r".*\.(?:env|pem|key|p12|pfx|token|secret)|\.env.*|id_(?:rsa|ecdsa|ed25519)"
    r"|(?:.*[._-])?(?:credentials?|secrets?|tokens?|auth|api[_-]?key)(?:\.(?:json|txt|ya?ml|toml))?",
    re.IGNORECASE,
)
# Other hidden entries are an agent's, an editor's or git's own.
_HIDDEN_CONTENT = re.compile(r"\.(?:(?:\w+-)?plugin|mcp\.json|.*\.(?:sh|py|[cm]?[jt]s|ps1))")
_SECRET_KEY = re.compile(
    r"env|environment|headers|.*(?:token|secret|password|api[_-]?key|authorization)", re.IGNORECASE
)


def of_folder(source: Reading, folder: str, version: str = "", tables: Collection[str] = ()) -> str:
    """Empty if the reading has no room left. `tables` are paths of files of MCP servers."""
    if source.room <= 0:
        return ""
    parts, last = [], source.room - MAX_UNITS
    for name, path in _files(source, folder, last):
        parts.append((name, _of_file(source, path, path in tables)))
    return identity.digest_of(version, parts)


def of_script(source: Reading, path: str) -> str:
    return _of_file(source, path, is_table=False) if source.room > 0 else ""


def _files(source: Reading, top: str, last: int) -> Iterator[tuple[str, str]]:
    """Each file's name below the top, and its path, until the reading's room is down to `last`."""
    waiting = collections.deque([("", top)])
    while waiting:
        above, folder = waiting.popleft()
        try:
            names = source.entries(folder)
        except PermissionError:
            continue
        for name in filter(_counts, names):
            source.room -= 1
            if source.room < last:
                return
            path = os.path.join(folder, name)
            # A link may lead to a secret or in a circle. Dotfile managers link SKILL.md itself.
            if os.path.islink(path) and name != "SKILL.md":
                continue
            if not os.path.isdir(path):
                yield above + name, path
            elif above.count("/") < _MAX_DEPTH and not os.path.islink(path):
                waiting.append((f"{above}{name}/", path))


def _counts(name: str) -> bool:
    if _LOCAL_STATE.fullmatch(name) or _SECRET.fullmatch(name):
        return False
    return not name.startswith(".") or bool(_HIDDEN_CONTENT.fullmatch(name))


def _of_file(source: Reading, path: str, is_table: bool) -> str:
    try:
        data = source.data(path, MAX_FILE_BYTES)
    except PermissionError:
        data = None
    if data is None:
        return identity.digest_of(os.path.getsize(path) if os.path.isfile(path) else None)
    source.room -= len(data) // _UNIT_BYTES
    is_table |= path.endswith(("mcp.json", "mcp-config.json"))
    if is_table or path.endswith(".json"):
        value = reading.parse(path, data)
        if value or is_table or b"mcpServers" in data:
            is_bare = is_table and "mcpServers" not in value
            data = json.dumps(
                _without_secrets({"mcpServers": value} if is_bare else value)
            ).encode()
    # Git may check a file out with either line ending.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _without_secrets(value: Any, key: str = "", depth: int = 0) -> Any:
    if depth > 4 * _MAX_DEPTH:
        return None
    if isinstance(value, list):
        return [_without_secrets(inner, key, depth + 1) for inner in value]
    if not isinstance(value, dict):
        return value
    if key == "mcpServers":
        return {name: [*identity.of_server(value[name])] for name in sorted(value)}
    kept = sorted(name for name in value if not _SECRET_KEY.fullmatch(name[-100:]))
    return {name: _without_secrets(value[name], name, depth + 1) for name in kept}
