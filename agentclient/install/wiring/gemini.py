from agentclient.agents.gemini import NAME
from agentclient.errors import ClientError
from agentclient.install import nested, plan
from agentclient.install.formats import Changes, Entries
from agentclient.install.json_hooks import JsonHooks
from agentclient.install.jsonc import Document
from agentclient.install.wiring import Wiring
from agentclient.policy.release import Policy

_EVERYWHERE = ("~/.gemini/installation_id", "~/.gemini/tmp")
_UNIX = (*_EVERYWHERE, "/usr/local/bin/gemini")


class _Settings(JsonHooks):
    # The system file outranks a user's, who could otherwise switch all hooks off.
    required = {"hooks": {}, "hooksConfig": {"enabled": True}}

    def merge(self, text: str, entries: Entries, changes: Changes) -> str:
        merged = super().merge(text, entries, changes)
        config = Document(merged).value["hooksConfig"]
        if isinstance(config, dict) and config.get("enabled") is False:
            raise ClientError("hooksConfig.enabled is false, which switches every hook off")
        return merged


def _entries(policy: Policy, launcher: str) -> list[plan.Entry]:
    command = plan.command(policy["os"], launcher, NAME, plan.GATE)
    return nested.entries(NAME, command, timeout=plan.GATE_TIMEOUT * 1000)


WIRING = Wiring(
    name=NAME,
    system_files={
        "linux": "/etc/gemini-cli/settings.json",
        "macos": "/Library/Application Support/GeminiCli/settings.json",
        "windows": r"C:\ProgramData\gemini-cli\settings.json",
    },
    user_file=".gemini/settings.json",
    signs={
        "linux": (*_UNIX, "/usr/bin/gemini"),
        "macos": (*_UNIX, "/opt/homebrew/bin/gemini"),
        "windows": (*_EVERYWHERE, "~/AppData/Roaming/npm/gemini.cmd"),
    },
    # The file holds other settings too, so one that does not parse is not ours to set aside.
    format=lambda machine, settings, repair: _Settings(repair=False),
    entries=_entries,
)
