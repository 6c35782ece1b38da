"""Turns the helpers' replies into the device's warnings, problems and layer reports."""

import collections
import time
from typing import NamedTuple

from agentclient.install.accounts import Account
from agentclient.install.outcome import InstallOutcome
from agentclient.install.users.helper_client import HelperAnswer
from agentclient.install.users.messages import FileResult, HelperReply, HelperRequest, Layer, State
from agentclient.policy.messages import LayerReport, Problem, Tamper

_MAX_WARNINGS = 20  # for each account
_MAX_CAUSES = 10
_NOTHING_TO_WRITE = {
    "user": "no account has a home yet",
    "project": "no matching repository has been opened yet",
}


class HelperRun(NamedTuple):
    """What one account's helper was asked, and what came of it."""

    account: Account
    request: HelperRequest
    answer: HelperAnswer


class _Reason(NamedTuple):
    code: str
    state: State
    cause: str
    cure: str


_REASONS = {
    "hangs": _Reason(
        "folder-hangs",
        "failed",
        "reads hang, as on a dead network mount",
        "Bring the mount back, or unmount it.",
    ),
    "late": _Reason(
        "folder-late", "pending", "the round ran out of time", "The next round goes on from there."
    ),
    "private": _Reason(
        "folder-private",
        "failed",
        "macOS refuses access, as it does to Documents, Desktop and Downloads",
        "Deploy policyhub-privacy.mobileconfig from the MDM kit. It does not cover cloud storage.",
    ),
    "unreadable": _Reason(
        "folder-unreadable",
        "failed",
        "a folder cannot be read",
        "Open it to its user, mount it again, or remove it.",
    ),
    "error": _Reason(
        "folder-error",
        "failed",
        "the client met an error",
        "If the folder is sound, please report it.",
    ),
}


def report(runs: list[HelperRun], layers: list[Layer], outcome: InstallOutcome) -> None:
    """Add what was done for each account, and what was not, to the outcome.

    `layers` are those for which the policy has entries.
    """
    replies = [answer for _, _, answer in runs if isinstance(answer, HelperReply)]
    for reply in replies:
        outcome.foreign_hooks += reply.foreign_hooks
        outcome.obstacles += reply.obstacles
        outcome.foreign_hooks_omitted += max(reply.foreign_hooks_omitted, 0)
        outcome.files += [result.path for result in reply.results if result.state == "written"]
        if any(result.repaired for result in reply.results):
            now = int(time.time())
            outcome.tampering += [Tamper(time=now, agent="cursor", layer="user", change="changed")]
    for account, _, answer in runs:
        if isinstance(answer, HelperReply):
            outcome.warnings += warnings(account, answer)
        elif answer == "unanswered":
            outcome.warnings.append(
                f"The files of {account.name} were not checked: their helper gave no valid answer."
            )
    outcome.problems += _missed(replies) + _unanswered(runs)
    for layer in layers:
        _summarise(layer, runs, outcome)


def warnings(account: Account, reply: HelperReply) -> list[str]:
    """What went wrong, with its paths, for this device's eyes only."""
    lines = []
    for missed in reply.missed:
        reason = _REASONS[missed.reason]
        cause = f"{reason.cause} ({missed.warning})" if missed.warning else reason.cause
        lines.append(f"{missed.path} was not checked or updated: {cause}. {reason.cure}")
    lines += [result.warning for result in reply.results if result.warning]
    if len(lines) > _MAX_WARNINGS:
        more = len(lines) - _MAX_WARNINGS
        lines[_MAX_WARNINGS:] = [f"And {more} more warnings about the files of {account.name}."]
    return lines


def _missed(replies: list[HelperReply]) -> list[Problem]:
    counts = collections.Counter(
        (missed.reason, missed.layer) for reply in replies for missed in reply.missed
    )
    problems = []
    for (name, layer), count in sorted(counts.items()):
        reason = _REASONS[name]
        folders = _counted(count, "home" if layer == "user" else "workspace")
        detail = (
            f"Hook files in {folders} were not checked or updated: {reason.cause}. {reason.cure} "
            "`policyhub-agent status` on the device gives the path."
        )
        problems.append(Problem(code=reason.code, detail=detail))
    return problems


def _unanswered(runs: list[HelperRun]) -> list[Problem]:
    count = sum(run.answer == "unanswered" for run in runs)
    detail = (
        f"The user and project files of {_counted(count, 'account')} were not checked or updated: "
        "the helper gave no valid answer in time. Check that the disk has room, and that nothing "
        "stops the helper or changes the client's state in its `users` folder."
    )
    return [Problem(code="helper-unanswered", detail=detail, failing=True)] if count else []


def _summarise(layer: Layer, runs: list[HelperRun], outcome: InstallOutcome) -> None:
    tried = [
        result
        for _, _, answer in runs
        if isinstance(answer, HelperReply)
        for result in answer.results
        if result.layer == layer
    ]
    results = tried + [result for run in runs for result in _untried(layer, run)]
    states = {result.state for result in results}
    detail = _causes(results) if results else _NOTHING_TO_WRITE[layer]
    report = LayerReport(layer=layer, state="pending", detail=detail)
    report.files = sum(result.state == "written" for result in results)
    for state in ("written", "skipped", "pending", "failed"):
        report.state = state if state in states else report.state
    outcome.agents[0].layers.append(report)
    if any(result.state in ("skipped", "failed") for result in tried):
        outcome.problems.append(Problem(code=f"{layer}-file-skipped", detail=_causes(tried)))


def _untried(layer: Layer, run: HelperRun) -> list[FileResult]:
    """A result for each file that no helper came to."""
    if isinstance(run.answer, HelperReply):
        reasons = (_REASONS[each.reason] for each in run.answer.missed if each.layer == layer)
        return [FileResult(layer, "", it.state, f"was not reached: {it.cause}") for it in reasons]
    if not (run.request.home if layer == "user" else run.request.workspaces):
        return []
    if run.answer == "waiting":
        return [FileResult(layer, "", "pending", "waits for its user's next hook")]
    return [FileResult(layer, "", "failed", "was not reached: its user's helper did not answer")]


def _causes(results: list[FileResult]) -> str:
    causes = collections.Counter((each.layer, each.cause[:100]) for each in results if each.cause)
    return "; ".join(
        f"1 {layer} file {cause}" if count == 1 else f"each of {count} {layer} files {cause}"
        for (layer, cause), count in sorted(causes.items())[:_MAX_CAUSES]
    )


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
