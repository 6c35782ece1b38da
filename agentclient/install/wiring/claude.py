from agentclient.agents.claude import FOLDERS, NAME
from agentclient.install import nested, plan
from agentclient.install.json_hooks import JsonHooks
from agentclient.install.wiring import Wiring
from agentclient.policy.release import Policy

_DROP_IN = "/managed-settings.d/policyhub.json"
_EVERYWHERE = ("~/.claude.json", "~/.claude/projects", "~/.local/share/claude")
_UNIX = (*_EVERYWHERE, "/usr/local/bin/claude")


def _entries(policy: Policy, launcher: str) -> list[plan.Entry]:
    # On Windows it would otherwise take Git's bash, which a machine may lack.
    shell = {"shell": "powershell"} if policy["os"] == "windows" else {}
    return nested.entries(NAME, plan.command(policy["os"], launcher, NAME, plan.GATE), **shell)


WIRING = Wiring(
    name=NAME,
    system_files={
        "linux": FOLDERS["linux"] + _DROP_IN,
        "macos": FOLDERS["macos"] + _DROP_IN,
        "windows": FOLDERS["windows"] + _DROP_IN.replace("/", "\\"),
    },
    user_file=".claude/settings.json",
    signs={
        "linux": (*_UNIX, "/usr/bin/claude"),
        "macos": (*_UNIX, "/opt/homebrew/bin/claude"),
        "windows": (*_EVERYWHERE, "~/AppData/Roaming/npm/claude.cmd"),
    },
    format=lambda machine, settings, repair: JsonHooks(repair=repair),
    entries=_entries,
)
