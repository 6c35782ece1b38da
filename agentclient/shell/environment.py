"""The environment variables whose values we can tell without seeing the agent's environment."""

from __future__ import annotations

from agentclient.shell import paths

_EVERYWHERE = {
    "HOME": "~", "USERPROFILE": "~", "HOMEPATH": "~", "ZDOTDIR": "~", "HOMEDRIVE": "",
    "XDG_CONFIG_HOME": "~/.config", "XDG_CACHE_HOME": "~/.cache", "CODEX_HOME": "~/.codex",
    "APPDATA": "~/AppData/Roaming", "LOCALAPPDATA": "~/AppData/Local", "ONEDRIVE": "~/OneDrive",
    "PROGRAMDATA": "C:/ProgramData", "ALLUSERSPROFILE": "C:/ProgramData", "SYSTEMDRIVE": "C:",
    "PROGRAMFILES": "C:/Program Files", "PROGRAMFILES(X86)": "C:/Program Files (x86)",
    "SYSTEMROOT": "C:/Windows", "WINDIR": "C:/Windows", "PUBLIC": "C:/Users/Public",
    "SHELL": "/bin/sh", "BASH": "/bin/bash", "COMSPEC": "cmd", "IFS": " ",
}  # fmt: skip


def usual_value(name: str, home: str, os: str) -> str | None:
    if name in ("USER", "LOGNAME", "USERNAME"):
        return paths.base_name(home)
    if name in ("TMPDIR", "TMP", "TEMP"):
        return f"{home}/AppData/Local/Temp" if os == "windows" else "/tmp/"
    value = _EVERYWHERE.get(name)
    return value and value.replace("~", home)
