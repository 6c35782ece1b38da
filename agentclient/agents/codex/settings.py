"""Where Codex CLI keeps hooks and sessions. No user's setting outranks its managed file."""

from agentclient.agents.settings import SettingsLayout, Transcripts

_FILES = (".codex/hooks.json", ".codex/config.toml")

LAYOUT = SettingsLayout(
    transcripts=Transcripts(
        ".codex/sessions/*/*/*/rollout-*.jsonl",
        r"rollout-[\dT-]{19}-([\da-f-]{36}).*",
        rb'"role": ?"assistant"|_call_output"',
        subagent=rb'[^\n]*"source": ?\{',
    ),
    home=dict.fromkeys(_FILES, "user"),
    project=_FILES,
)
