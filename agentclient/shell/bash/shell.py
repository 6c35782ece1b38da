"""Bash's own state: folders, variables and aliases."""

from __future__ import annotations

from agentclient.shell import UNKNOWN
from agentclient.shell.bash import expansion
from agentclient.shell.bash.parser import BashParser
from agentclient.shell.options import has_flag, positionals
from agentclient.shell.syntax import Group, Items
from agentclient.shell.walk import Shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.shell.commands import Command
    from agentclient.shell.syntax import Node, Simple, Word

_DECLARATIONS = ("declare", "export", "local", "readonly", "typeset")
_NO_OUTPUT = frozenset((":", "true", "false", "test", "[", "exit", "return", "mkdir", "sleep"))


class Bash(Shell):
    dialect = "bash"

    def parse(self, text: str, *, located: bool = False) -> list[Node]:
        return BashParser(text, self.budget, located=located).script()

    def expand(self, word: Word, stdin: str, *, split: bool = True) -> list[str]:
        return expansion.expand(self, word, stdin, split=split)

    def apply_assignments(self, node: Simple, command: Command, stdin: str) -> None:
        persists = not command.program or command.program in _DECLARATIONS
        if not persists:
            self.budget.spend(len(command.env))
            command.env = dict(command.env)
        for as_written, word in node.assignments:
            name = as_written.rstrip("+")
            values = self.expand(word, stdin, split=False)
            if name != as_written:
                earlier = self.lookup(name) or []
                self.budget.spend(sum(map(len, earlier)) + len(earlier))
                is_array = bool(word.parts) and isinstance(word.parts[0], Items)
                values = earlier + values if is_array else ["".join(earlier[:1] + values)]
            if not persists:
                command.env[name] = " ".join(values)
                continue
            self.assign(name, values)
            if command.program:
                command.args.append(f"{name}={' '.join(values)}")
                command.spans = None

    def builtin(self, command: Command) -> list[str] | None:
        program = command.program
        if program in ("cd", "pushd", "chdir"):
            target = (positionals(command) or [self.home])[-1]
            if target == "-":
                target = (self.lookup("OLDPWD") or [UNKNOWN])[0]
            self.change_folder(target, push=program == "pushd")
        elif program == "popd":
            self.pop_folder()
        elif program in _DECLARATIONS:
            self._declare(command)
        elif program == "unset":
            self._unset(positionals(command))
        elif program in ("read", "mapfile", "readarray"):
            self._read(command)
        elif program in ("set", "shift"):
            self._set_parameters(command)
        elif program == "alias":
            self._alias(command.args)
        elif program not in _NO_OUTPUT:
            return None
        return []

    def _declare(self, command: Command) -> None:
        exports = command.program == "export" or has_flag(command, "-x")
        for word in positionals(command):
            name, equals, value = word.partition("=")
            if equals and " ".join(self.lookup(name) or ()) != value:
                self.assign(name, [value])
            if exports:
                self.export(name, " ".join(self.lookup(name) or [UNKNOWN]))

    def _unset(self, names: list[str]) -> None:
        self.budget.spend(8 * len(self.env))
        for name in names:
            self.variables[name] = []
        gone = set(names)
        self.env = {name: value for name, value in self.env.items() if name not in gone}

    def _read(self, command: Command) -> None:
        names = positionals(command) or ["REPLY"]
        text = command.stdin or UNKNOWN
        if command.program != "read":
            self.assign(names[-1], text.splitlines())
            return
        if not has_flag(command, "-d"):
            text = text.partition("\n")[0]
        values = text.split(None, len(names) - 1)
        for position, name in enumerate(names):
            self.assign(name, values[position : position + 1] or [UNKNOWN])

    def _set_parameters(self, command: Command) -> None:
        if command.program == "shift":
            earlier = self.lookup("@") or []
            self.budget.spend(len(earlier))
            self.variables["@"] = earlier[1:] if earlier[1:] and not command.args else [UNKNOWN]
        elif "--" in command.args:
            self.variables["@"] = command.args[command.args.index("--") + 1 :]

    def _alias(self, definitions: list[str]) -> None:
        for definition in definitions:
            name, equals, text = definition.partition("=")
            if equals:
                self.define(name, Group(self.parse(text + ' "$@"')))
                self.session.called.add(name)  # until it is used, an alias is only quoted text
