"""A question's rules, read in two ways: so that they surely match, and so that they may.

A record holds no prompt, no contents and no MCP arguments, and its secrets are masked. So one
reading takes each doubt against a rule, and the other for it. Where they differ, it is unknown.
"""

from collections.abc import Callable
from typing import Any

from agentclient.engine import conditions, globs, kinds
from agentclient.engine.action import COMMAND_PARTS
from agentclient.engine.compiled import Compiled
from agentclient.engine.compiler import compile_policy
from agentclient.engine.kinds.mcp import is_about_servers
from agentclient.policy import selection
from agentclient.policy.release import OS, Matcher, Question, Release, Rule
from agentclient.replay import masking

PRINTERS = ("echo", "printf", "write-output", "set-content", "add-content")
# The conditions that read a command's input, its code, or the whole text of a word.
_READING = ("data_changes", "secret_reads", "shown_secrets", "statements", "system", "web_requests")
OF_LONG_TEXTS = frozenset(
    name
    for name, module in conditions.MODULES.items()
    if module in _READING or name in ("mentions", "runs_download", "target_named", "target_reach")
)
_OF_WORDS = ("args", "forms", "mentions", "only_flags")
_IN_CONTENTS = ("regex", "detect")


class Rules:
    """Each set of numbers here is of rules, by their position in the question."""

    def __init__(self, question: Question, os: OS) -> None:
        self.listed = rules = question["rules"]
        self.sure = _compiled(question, [*map(_sure, rules)], os)
        self.possible = _compiled(question, [*map(_possible, rules)], os)
        self.all = frozenset(range(len(rules)))
        self.never_sure = self._where(lambda rule: _needs_contents(rule["match"]))
        self.never_sure |= self.of_kind("text")
        self.of_commands = self.of_parts(*COMMAND_PARTS)
        self.of_servers = self._where(lambda rule: rule["kind"] == "mcp" and is_about_servers(rule))
        self.of_code = self._where(
            lambda rule: not conditions.OF_CODE.keys().isdisjoint(rule["match"].get("when", ()))
        )
        self.of_printed_words = self._where(_sees_printed_words)
        paths = (glob for it in rules for glob in it["match"].get("paths", ()) if glob[:1] != "!")
        segments = (name for glob in paths for name in glob.replace("\\", "/").split("/"))
        self.file_names = sorted({name for name in segments if name.strip("*~")})

    def of_kind(self, *names: str) -> frozenset[int]:
        return self._where(lambda rule: rule["kind"] in names)

    def of_parts(self, *parts: str) -> frozenset[int]:
        """Those that look at one of these parts of an action."""
        return self._where(
            lambda rule: any(
                kinds.TOPICS[topic] in parts for topic in kinds.load(rule["kind"]).topics(rule)
            )
        )

    def _where(self, holds: Callable[[Rule], bool]) -> frozenset[int]:
        return frozenset(number for number, rule in enumerate(self.listed) if holds(rule))


def _compiled(question: Question, rules: list[Rule], os: OS) -> Compiled:
    release: Release = {
        "format": question["format"],
        "name": question["name"],
        "number": 0,
        "layer": "enterprise",
        "mode": "enforce",
        "description": "",
        "contact": "",
        "requires": question["requires"],
        "devices": question["devices"],
        "repos": question["repos"],
        "except_repos": question["except_repos"],
        "rules": rules,
        "context": [],
        "hooks": {},
        "scripts": {},
    }
    return compile_policy(selection.assemble({"": release}, os))


def _sure(rule: Rule) -> Rule:
    return rule | {"unless": [*map(_widened, rule["unless"])]}


def _possible(rule: Rule) -> Rule:
    unless = [it for it in rule["unless"] if not _needs_contents(it)]
    return rule | {"match": _widened(rule["match"]), "unless": unless}


def _needs_contents(matcher: Matcher) -> bool:
    return any(map(matcher.get, _IN_CONTENTS))


def _widened(matcher: Matcher) -> Matcher:
    """The matcher, made to fit whatever it might have fitted before contents and secrets went."""
    wider: Matcher = {}
    for name, value in matcher.items():
        if name == "when":
            pieces = value.get("in_command")
            wider[name] = value | (
                {"in_command": [*pieces, masking.KEY, masking.VALUE_MASK]} if pieces else {}
            )
        elif name == "all_flags":
            wider[name] = [*map(masking.masked_glob, value)]
        elif name not in _IN_CONTENTS:
            wider[name] = _with_masked(value)
    return wider


def _with_masked(values: list[Any]) -> list[Any]:
    found: list[Any] = []
    for value in values:
        if isinstance(value, list):
            found.append(_with_masked(value))
        elif value[:1] == "!":
            found.append(value)
        else:
            found += dict.fromkeys((value, masking.masked_glob(value)))
    return found


def _sees_printed_words(rule: Rule) -> bool:
    programs = rule["match"].get("program") or ["*"]
    if rule["kind"] != "shell" or not any(globs.match_any(programs, it) for it in PRINTERS):
        return False
    matchers = (rule["match"], *rule["unless"])
    fields = {name for it in matchers for name in (*it, *it.get("when", ()))}
    flags = (flag for it in matchers for flag in (*it.get("flags", ()), *it.get("all_flags", ())))
    return rule["action"] == "rewrite" or "=" in "".join(flags) or not fields.isdisjoint(_OF_WORDS)
