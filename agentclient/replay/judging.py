"""What a question's rules make of one recorded action."""

import copy
from typing import NamedTuple

import msgspec

from agentclient.engine.action import PROMPT_PARTS, Action, File, Mcp
from agentclient.engine.compiled import Compiled
from agentclient.engine.decide import decide
from agentclient.engine.homes import home_of
from agentclient.ledger import redaction, spool
from agentclient.ledger.entries import Entry
from agentclient.ledger.records import ReplayRecord
from agentclient.machine import Machine
from agentclient.policy.release import Question
from agentclient.replay import hidden, masking
from agentclient.replay.actions import PastAction
from agentclient.replay.place import PastPlace
from agentclient.replay.rules import OF_LONG_TEXTS, PRINTERS, Rules
from agentclient.shell import UNKNOWN, effects
from agentclient.shell.commands import Command

_FACTS = msgspec.json.Decoder(ReplayRecord)
_MAX_REMEMBERED = 5_000
_NONE: frozenset[int] = frozenset()


class Outcome(NamedTuple):
    """Rules, by their position in the question."""

    matched: frozenset[int] = _NONE
    unknown: frozenset[int] = _NONE


class Judge:
    def __init__(self, machine: Machine, question: Question, home: str) -> None:
        self._machine, self._home = machine, home  # for the records that do not name it
        self.rules = rules = Rules(question, machine.os)
        self._known: dict[object, Outcome] = {}
        # By the type of an action that was recorded without its facts: the rules that need those.
        of_tools = rules.of_kind("tool")
        self._need_facts = {
            "tool": _NONE,
            "prompt": rules.of_parts(*PROMPT_PARTS) - rules.of_kind("file"),
            "mcp": rules.of_kind("mcp") | of_tools,
            "": of_tools,
        }

    def outcome(self, action: PastAction) -> Outcome:
        if not action.calls:
            return Outcome(unknown=self.rules.all)
        calls = [call for call in action.calls if call.replay] or action.calls
        # A later hook is shown a command as the policy of the time rewrote it.
        calls = [it for it in calls if it.type != "shell" or it.subject == calls[0].subject]
        matched = unknown = _NONE
        for call in calls:
            one = self._remembered(call)
            matched, unknown = matched | one.matched, unknown | one.unknown
        if calls[0].type == "mcp" and "deny" in action.told and not calls[-1].mcp_server:
            unknown |= self.rules.of_servers  # The hook that names the server never came.
        return Outcome(matched, unknown - matched)

    def _remembered(self, call: Entry) -> Outcome:
        key = (call.type, call.subject, bytes(call.replay), *call.workspaces)
        if key not in self._known:
            if len(self._known) == _MAX_REMEMBERED:
                self._known.clear()
            try:
                self._known[key] = self._judged(call)
            except Exception:  # Whatever one record holds, the others are counted.
                self._known[key] = Outcome(unknown=self.rules.all)
        return self._known[key]

    def _judged(self, call: Entry) -> Outcome:
        rules, subject = self.rules, call.subject
        facts = _FACTS.decode(call.replay) if call.replay else None
        was_unreadable = not (facts or subject) and call.type in ("tool", "shell")
        if was_unreadable or (facts and facts.get("too_large")):
            return Outcome(unknown=rules.all)
        folder = call.workspaces[0] if call.workspaces else ""
        home = facts.get("home", "") if facts else self._home or home_of(self._machine, folder)
        place = PastPlace(self._machine.os, home, call.workspaces, facts, rules.file_names)
        if facts and "command" in facts and subject.endswith(spool.CUT):
            subject = facts["command"]
            place.unknowable_conditions = OF_LONG_TEXTS if masking.KEY in subject else frozenset()
        action = _action(call.type, subject, facts or {}, place)
        blind = _NONE if facts else self._need_facts.get(call.type, self._need_facts[""])
        if action.command is not None and _is_incomplete(subject):
            action.command, blind = None, blind | rules.of_commands
        elif not facts and _is_incomplete(subject):
            return Outcome(unknown=rules.all)
        blind |= self._kept_from(action, subject, place)
        possible = _matching(rules.possible, action, place, blind)
        place.doubt_matches = False
        left_out = blind | rules.never_sure
        sure = _matching(rules.sure, action, place, left_out) if possible - left_out else _NONE
        doubted = possible | blind | (rules.of_commands if place.may_run_script else _NONE)
        return Outcome(sure & possible, doubted - (sure & possible))

    def _kept_from(self, action: Action, subject: str, place: PastPlace) -> frozenset[int]:
        """The rules that are not put to this command."""
        rules, line = self.rules, action.command
        if line is None or not rules.of_commands:
            return _NONE
        place.has_masked_values = masking.VALUE_MASK in line
        kept, analysis = _NONE, place.analyse(line, action.dialect)
        # A key can do something only as a program, or as code such as that of `-EncodedCommand`.
        runs_key = (it.code or masking.KEY in it.program for it in analysis.commands)
        if line != subject and (place.has_masked_values or any(runs_key)):
            written = copy.copy(place).analyse(subject, action.dialect)
            spoilt = hidden.spoilt_kinds(written, analysis, place)
            kept |= rules.of_commands & rules.of_kind(*spoilt)
        if rules.of_printed_words and any(map(_stores_its_words, analysis.commands)):
            kept |= rules.of_printed_words
        if place.unknowable_conditions and any(it.code for it in analysis.commands):
            kept |= rules.of_code
        return kept


def _stores_its_words(command: Command) -> bool:
    """Whether its words are a file's contents, or go to another command, as a password may."""
    return command.program in PRINTERS and (
        bool(command.consumer) or any(use.stores_text for use in effects.files(command))
    )


def shown(call: Entry) -> str:
    """What the action acts on, as the rules see it."""
    known = masking.runs_in(*call.workspaces)
    return masking.masked(call.subject, known) if call.type in ("shell", "fetch") else call.subject


def _matching(
    policy: Compiled, action: Action, place: PastPlace, without: frozenset[int]
) -> frozenset[int]:
    return frozenset(hit.number for hit in decide(policy, action, place, without).hits)


def _is_incomplete(subject: str) -> bool:
    return subject.endswith(spool.CUT) or subject == redaction.HIDDEN


def _action(kind: str, subject: str, facts: ReplayRecord, place: PastPlace) -> Action:
    """The action, with its secrets masked, and UNKNOWN for its prompt and what it writes."""
    action = Action(*facts.get("tools", [subject] * (kind == "tool")))
    named = (kind, subject, "", kind == "delete", kind == "write", True)
    files = facts.get("files", [named] if kind in ("read", "write", "delete") else [])
    for access, path, glob, recursive, has_text, replaces in files:
        file = File(access, path, text=UNKNOWN * has_text, recursive=recursive, glob=glob)
        file.replaces = replaces
        action.files.append(file)
    action.urls = [*map(masking.masked, facts.get("urls", [subject] * (kind == "fetch")))]
    if kind == "shell":
        known = masking.runs_in(place.home, place.cwd, *place.roots)
        action.command, action.dialect = masking.masked(subject, known), facts.get("dialect", "")
    elif kind == "prompt":
        action.prompt, action.model = UNKNOWN, facts.get("model", "")
        action.email = facts.get("email_domain", "")
    elif kind == "subagent":
        action.subagent, action.other_subagents = subject, facts.get("other_subagents", [])
    elif "mcp" in facts:
        server, url, command = facts["mcp"]
        url, command = masking.masked(url), masking.masked(command)
        action.mcp = Mcp(subject, {}, server, url=url, command=command)
    return action
