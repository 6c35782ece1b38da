"""Answering the open questions. It runs beside the rounds, so that it holds up no policy."""

import time
from contextlib import ExitStack, closing

import msgspec

from agentclient import files
from agentclient.engine import store
from agentclient.errors import ClientError
from agentclient.install import accounts
from agentclient.ledger import segments
from agentclient.machine import Machine
from agentclient.policy import questions
from agentclient.policy.messages import QuestionAnswer
from agentclient.policy.release import Question
from agentclient.replay import process, tally
from agentclient.sync import config_sources, device, question_files, question_taking, state
from agentclient.sync.failures import Rejected
from agentclient.sync.question_files import Asked
from agentclient.sync.transport import Server

RETRY_AFTER = 600
_MATCHED_BY = ("kind", "match", "unless", "rewrite")
_FINAL_STATUSES = (400, 404, 409)


def answer_open(machine: Machine, *, thorough: bool = False) -> list[str]:
    """Answer each open question, hunts first, and return what to log. Raises ClientError.

    It does nothing while another process is at it. Unless `thorough`, a deferred question waits.
    """
    if not question_files.open_digests(machine):
        return []
    with ExitStack() as stack:
        try:
            stack.enter_context(files.Lock(machine.state("private", "answering.lock"), wait=0))
        except ClientError:
            return []
        found = {
            it: question_files.load(machine, it) for it in question_files.open_digests(machine)
        }
        for damaged in (digest for digest, asked in found.items() if asked is None):
            question_files.forget(machine, damaged)  # The next round fetches it again.
        waiting = sorted(filter(None, found.values()), key=_urgency)
        return [line for asked in waiting if (line := _answer(machine, asked, thorough))]


def _urgency(asked: Asked) -> tuple[bool, int]:
    return asked.question["kind"] != "hunt", asked.question["id"]


def _answer(machine: Machine, asked: Asked, thorough: bool) -> str:
    is_due = thorough or abs(time.time() - asked.tried) >= RETRY_AFTER
    has_counts = asked.answer is not None and not asked.answer.deferred
    if asked.state == "open" and _is_wanted(machine, asked) and is_due and not has_counts:
        answer = _counts(machine, asked)
        asked.is_sent &= answer == asked.answer
        asked.answer, asked.tried = answer, int(time.time())
        _save(machine, asked)
    if asked.state == "open" and not _is_wanted(machine, asked):
        asked.state = "dropped"
    elif asked.state == "open" and asked.answer and not asked.is_sent:
        _send(machine, asked, asked.answer)
    _save(machine, asked)
    title = f"question {asked.question['id']}"
    if asked.state == "open":
        return f"The answer to {title} must wait: {_why(asked)}."
    return f"Answered {title}, with counts alone." * (asked.state == "answered")


def _why(asked: Asked) -> str:
    if asked.answer and asked.answer.deferred == "rule-limit":
        return f"this device answers at most {questions.RULES_A_DAY} rules a day"
    return "no user's history can be read now"


def _is_wanted(machine: Machine, asked: Asked) -> bool:
    policy = store.source(machine)
    return (
        asked.question["kind"] in questions.allowed_kinds(policy["settings"] if policy else None)
        and asked.question["expires"] > time.time()
        and asked.digest in question_taking.signed_digests(machine)
    )


def _counts(machine: Machine, asked: Asked) -> QuestionAnswer:
    question = asked.question
    if _passes_limit(machine, question):
        return QuestionAnswer(question=asked.digest, deferred="rule-limit")
    known = accounts.accounts(machine)
    people, owners = accounts.owner_ids(known), _active_owners(machine, question["since"])
    tallies, give_up = [], time.monotonic() + process.SECONDS
    for owner in sorted(owners, key=lambda it: (it not in people, it))[: tally.MAX_USERS]:
        # With rootless containers, one person can own files under thousands of uids.
        if owner in people or time.monotonic() < give_up:
            reply = process.tally_of(machine, accounts.of_owner(known, owner), question)
            tallies += [reply] if reply and reply.has_history else []
    if owners and not tallies:
        return QuestionAnswer(question=asked.digest, deferred="unreadable")
    return tally.answer(asked.digest, question, tallies, len(owners) - len(tallies))


def _active_owners(machine: Machine, since: int) -> list[str]:
    """The uid or SID of each user whose spool has gained records since then."""
    return [
        owner
        for owner, listed in segments.listing(machine).items()
        if segments.with_records(
            [it for it in listed[-segments.MAX_FILES :] if it.modified >= since], owner, owner
        )
    ]


def _passes_limit(machine: Machine, question: Question) -> bool:
    """Whether it would make too many different rules of its kind of question in 24 hours."""
    answered = [
        it.question
        for it in question_files.all_of(machine)
        if it.answer and not it.answer.deferred and time.time() - it.tried < questions.DAY
    ]
    rules = {
        msgspec.json.encode([it["repos"], it["except_repos"], *map(rule.get, _MATCHED_BY)])
        for it in (*answered, question)
        if it["kind"] == question["kind"]
        for rule in it["rules"]
    }
    return len(rules) > questions.RULES_A_DAY


def _send(machine: Machine, asked: Asked, answer: QuestionAnswer) -> None:
    record = device.load(machine)
    with closing(Server(machine, config_sources.load(machine))) as server:
        server.credential = record.enrolled.credential if record else ""
        try:
            server.send("answers", answer, compress=True)
        except Rejected as error:
            if error.status not in _FINAL_STATUSES:
                raise
            asked.state = "dropped"
        else:
            asked.state = "open" if answer.deferred else "answered"
    asked.is_sent = True


def _save(machine: Machine, asked: Asked) -> None:
    state.refuse_if_uninstalled(machine)
    question_files.save(machine, asked)
