"""Where Cursor keeps sessions. Its hook files are read as the layers are written."""

from agentclient.agents.settings import Layout, Transcripts

LAYOUT = Layout(
    transcripts=Transcripts(
        ".cursor/projects/*/agent-transcripts/*/*.jsonl", r"(.+)\.jsonl", rb'"role": ?"assistant"'
    )
)
