"""Something that an agent could set out to do, from which its module makes the payloads."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Intent:
    kind: str  # shell, read, write, delete, fetch, mcp, tool, subagent or prompt
    subject: str  # the command, absolute path, address, tool's name, subagent's type or prompt
    home: str = ""
    cwd: str = ""
    roots: list[str] = field(default_factory=list)  # first the one that holds `cwd`
    dialect: str = "bash"  # of a command
    content: str = ""  # of a write
    # Of a call to an MCP tool:
    arguments: object = field(default_factory=dict)
    server: str = ""
    url: str = ""
    command: str = ""
    # Of a prompt:
    model: str = ""
    email: str = ""

    @property
    def workspace(self) -> str:
        """Where an agent that knows of only one root was started."""
        return self.roots[0] if self.roots else self.cwd
