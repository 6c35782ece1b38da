"""Where Cursor keeps sessions. Its hook files are read as the layers are written."""

from agentclient.agents.settings import SettingsLayout, Transcripts

LAYOUT = SettingsLayout(
    transcripts=Transcripts(
        ".cursor/projects/*/agent-transcripts/*/*.jsonl", r"(.+)\.jsonl", rb'"role": ?"assistant"'
    )
)
