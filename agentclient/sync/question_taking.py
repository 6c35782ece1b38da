"""Fetching and verifying the signed questions that are for this device."""

from collections.abc import Collection

from agentclient import features, state_files
from agentclient.errors import ClientError
from agentclient.ledger import spool
from agentclient.machine import Machine
from agentclient.policy import questions, selection
from agentclient.policy.release import Index, Question, QuestionPointer
from agentclient.sync import question_files, trust
from agentclient.sync.config import Config
from agentclient.sync.question_files import Asked
from agentclient.sync.releases import Download, TargetCache, Unusable


def take(
    machine: Machine, config: Config, download: Download, groups: Collection[str], now: float
) -> list[str]:
    """Store each new question of the verified index. Returns warnings, and never raises."""
    try:
        question_files.forget_old(machine)
        if not spool.is_asked(machine):
            return []
        targets = TargetCache(machine, trust.load(machine, config.root_sha256), download)
        index: Index = targets.read(selection.INDEX_TARGET, Index)
        wanted = {
            it["digest"]: it
            for it in index.get("questions", ())
            if it["expires"] > now and selection.selects(it["devices"], machine.os, groups)
        }
        state_files.save(_signed_file(machine), sorted(wanted))
        return _fetch(machine, wanted, targets)
    except (ClientError, OSError) as error:  # The next round tries again.
        return [f"The fleet's questions could not be fetched: {error}"]


def _fetch(machine: Machine, wanted: dict[str, QuestionPointer], targets: TargetCache) -> list[str]:
    withheld_file = machine.state("private", "not-asked.json")
    withheld = wanted.keys() & (state_files.load(withheld_file, list[str]) or [])
    warnings = []
    for digest in sorted(wanted.keys() - question_files.digests(machine) - withheld):
        try:
            if lacking := features.missing(wanted[digest]["requires"]):
                raise Unusable("client-too-old", f"the client lacks {', '.join(lacking)}")
            question: Question = targets.read(questions.target(digest), Question)
        except Unusable as error:
            if getattr(error.__cause__, "code", "") == "not-found":
                # It was asked before this device was enrolled, or joined the group.
                state_files.save(withheld_file, sorted(withheld := withheld | {digest}))
            else:
                warnings.append(f"This device cannot answer a question: {error}.")
        else:
            question_files.save(machine, Asked(digest=digest, question=question))
    return warnings


def signed_digests(machine: Machine) -> list[str]:
    """The questions that the index named for this device, when it was last verified."""
    return state_files.load(_signed_file(machine), list[str]) or []


def _signed_file(machine: Machine) -> str:
    return machine.state("private", "questions.json")
