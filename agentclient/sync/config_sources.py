"""Where settings come from. They are read again each round, since MDM may deliver them late."""

import json
import os
import sys
from contextlib import suppress
from typing import NamedTuple

from agentclient import files, state_files
from agentclient.machine import Machine
from agentclient.sync import config
from agentclient.sync.config import Config
from agentclient.sync.failures import Waiting

PLIST = "/Library/Managed Preferences/com.policyhub.agent.plist"
REGISTRY_KEY = r"SOFTWARE\Policies\Policyhub"
MAX_BYTES = 1024 * 1024
_FILES = {
    "linux": "/etc/policyhub/config.json",
    "macos": "/Library/Application Support/Policyhub/config.json",
    # Not under ProgramData, where a standard user could have put one first.
    "windows": r"C:\Program Files\Policyhub\config.json",
}


class ConfigSource(NamedTuple):
    name: str
    values: dict[str, object]


def load(machine: Machine, given: ConfigSource | None = None) -> Config:
    """The settings in force: MDM's, key by key, over those of the given or newest file."""
    found = [s for s in (given or _file(machine), _managed(machine)) if s is not None]
    values = {key: value for source in found for key, value in source.values.items()}
    if given is None and not values.keys() - set(config.PAUSE_KEYS):
        raise Waiting(
            "no-settings",
            f"There are no settings yet. Deliver them to {expected_place(machine)}, or run "
            "`policyhub-agent enroll --config FILE`.",
        )
    return config.complete(values, " and ".join(source.name for source in found))


def managed_pause(machine: Machine) -> tuple[int, str]:
    """Until when, and why, the settings ask for a pause. It holds even if the rest is invalid."""
    for read in (_raw_managed, _raw_file):
        if raw := read(machine):
            keys = {k: v for k, v in raw.values.items() if k.lower() in config.PAUSE_KEYS}
            values = config.clean(keys, raw.name, strict=False)
            if isinstance(until := values.get("paused_until"), int):
                return until, str(values.get("pause_reason", "Paused by MDM"))
    return 0, ""


def from_json(data: bytes, path: str) -> ConfigSource:
    """Parse the file given to `enroll`, in which an unknown key is surely a mistake."""
    return _cleaned(ConfigSource(path, _parse(data, path)), os.path.dirname(path), strict=True)


def remember(machine: Machine, given: ConfigSource) -> None:
    """Keep what `enroll --config` was given, for the rounds to come."""
    state_files.save(_saved_path(machine), given.values)
    os.utime(_saved_path(machine))


def expected_place(machine: Machine) -> str:
    managed = {"macos": PLIST, "windows": rf"HKLM\{REGISTRY_KEY}"}
    return managed.get(machine.os, _FILES["linux"])


def _saved_path(machine: Machine) -> str:
    return machine.state("private", "config.json")


def _file(machine: Machine) -> ConfigSource | None:
    raw = _raw_file(machine)
    return raw and _cleaned(raw, os.path.dirname(raw.name), strict=False)


def _raw_file(machine: Machine) -> ConfigSource | None:
    paths = [_saved_path(machine), machine.local(_FILES[machine.os])]
    path = max((p for p in paths if os.access(p, os.R_OK)), key=os.path.getmtime, default=None)
    return (
        None
        if path is None
        else ConfigSource(path, _parse(files.read(path, MAX_BYTES) or b"", path))
    )


def _cleaned(raw: ConfigSource, folder: str, *, strict: bool) -> ConfigSource:
    values = config.clean(raw.values, raw.name, strict=strict)
    if "ca_file" in values:
        beside = os.path.join(os.path.abspath(folder), str(values["ca_file"]))
        if os.path.exists(beside):
            values["ca_file"] = beside
    return ConfigSource(raw.name, values)


def _parse(data: bytes, name: str) -> dict[str, object]:
    if len(data) > MAX_BYTES:
        raise config.invalid(name, "it is larger than the limit of 1 MB.")
    try:
        values = json.loads(data)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise config.invalid(name, f"not valid JSON at {where}: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise config.invalid(name, "not JSON in UTF-8 or UTF-16.") from None
    if not isinstance(values, dict):
        raise config.invalid(
            name, 'it must be a JSON object with "server", "token" and "root_sha256".'
        )
    return values


def _managed(machine: Machine) -> ConfigSource | None:
    raw = _raw_managed(machine)
    return raw and ConfigSource(raw.name, config.clean(raw.values, raw.name, strict=False))


def _raw_managed(machine: Machine) -> ConfigSource | None:
    if machine.os == "macos":
        return _plist(machine.local(PLIST))
    return None if machine.root else _registry()


def _plist(path: str) -> ConfigSource | None:
    import plistlib

    data = files.read(path, MAX_BYTES)
    if data is None:
        return None
    try:
        return ConfigSource(path, {str(key): value for key, value in plistlib.loads(data).items()})
    except Exception as error:  # plistlib lets its parsers' own errors through.
        raise config.invalid(path, f"not a property list of settings: {error}.") from None


def _registry() -> ConfigSource | None:
    with suppress(FileNotFoundError):
        if sys.platform == "win32":
            import winreg

            access = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, REGISTRY_KEY, 0, access) as key:
                rows = [winreg.EnumValue(key, n) for n in range(winreg.QueryInfoKey(key)[1])]
            return ConfigSource(rf"HKLM\{REGISTRY_KEY}", {name: value for name, value, _ in rows})
    return None
