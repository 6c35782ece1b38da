"""One finding for each action, and one use of each exemption, however many hooks saw it.

With `reader`, this is the privacy boundary: a field that is not copied never leaves the laptop.
"""

import hmac
from collections.abc import Callable
from datetime import UTC, datetime

import msgspec

from agentclient.ledger import duplicates, mcp_calls, spool
from agentclient.ledger.entries import Entry
from agentclient.ledger.redaction import redact
from agentclient.policy import matches
from agentclient.policy.messages import (
    MAX_EXEMPTION_USES,
    Counts,
    Event,
    ExemptionUse,
    Finding,
    Gap,
)

_MAX_OPEN = 100
_MAX_REMEMBERED = 200  # rules, and exemptions, of one action
_WITHOUT_SUBJECT = ("prompt", "subagent", "session")


def pseudonym(key: str, account: str) -> str:
    digest = hmac.digest(bytes.fromhex(key), account.lower().encode(errors="replace"), "sha256")
    return digest[:8].hex()


class FindingCollector:
    """Merges one user's calls into findings and exemption counts, and emits them on `close`."""

    def __init__(
        self,
        emit: Callable[[Event], None],
        recent: dict[str, duplicates.SeenAction],
        key: str,
        with_subjects: bool,
        on_mcp_call: Callable[[Entry, int], None],
    ) -> None:
        self._emit = emit
        self._recent = recent
        self._key = key
        self._with_subjects = with_subjects
        self._on_mcp_call = on_mcp_call  # once for each action
        # Findings that a later hook of the same action may yet add to.
        self._open: dict[str, tuple[Finding, duplicates.SeenAction]] = {}
        self._uses: dict[tuple[str, str], dict[str, ExemptionUse]] = {}  # by day and agent

    def add_call(self, entry: Entry, at: int, user: str) -> bool:
        """Take in one call of the gate. Returns whether it starts an action."""
        # Keyed digests, since anyone can read the ledger and a command is easy to guess.
        key = pseudonym(self._key, user + entry.action)
        entry.call_id = entry.call_id and pseudonym(self._key, entry.call_id.encode().hex())
        new = duplicates.starts_action(self._recent, key, entry)
        if new and key in self._open:
            self._send(key)
        seen = self._recent[key]
        self._add_matches(key, seen, entry, at, user)
        self._add_mcp_names(key, seen, entry, at)
        unused = {one: rule for one, rule in entry.exemptions.items() if one not in seen.exemptions}
        seen.exemptions = [*seen.exemptions, *unused][:_MAX_REMEMBERED]
        self.count_uses(unused, entry.agent, at)
        if unused and entry.omitted_exemptions:
            self._emit(Gap(time=at, dropped=entry.omitted_exemptions, cause="too-many-exemptions"))
        return new

    def count_uses(self, exemptions: dict[str, str], agent: str, at: int) -> None:
        """Count one use of each. They are added up, and name no user and no command."""
        for exemption, rule in exemptions.items():
            uses = self._uses.setdefault((_day(at), agent), {})
            unused = ExemptionUse(exemption=exemption, rule=rule, count=0, last=at)
            use = uses.setdefault(exemption, unused)
            use.count, use.last = use.count + 1, max(use.last, at)

    def close(self) -> None:
        for key in [*self._open]:
            self._send(key)
        for (day, agent), by_id in self._uses.items():
            uses = [*by_id.values()]
            for start in range(0, len(uses), MAX_EXEMPTION_USES):
                some = uses[start : start + MAX_EXEMPTION_USES]
                self._emit(Counts(time=some[0].last, day=day, agent=agent, exemptions=some))
        self._uses.clear()

    def _add_matches(
        self, key: str, seen: duplicates.SeenAction, entry: Entry, at: int, user: str
    ) -> None:
        found = matches.ranked([*entry.matches, *entry.other_matches])
        ranks = {match.rule: matches.strictness(match) for match in found}
        if all(rank <= seen.rules.get(rule, 0) for rule, rank in ranks.items()):
            return
        for rule in [*ranks][: max(_MAX_REMEMBERED - len(seen.rules), 0)]:
            seen.rules[rule] = max(ranks[rule], seen.rules.get(rule, 0))
        shown = self._with_subjects and entry.type not in _WITHOUT_SUBJECT
        finding = Finding(
            time=at,
            agent=entry.agent,
            user=user,
            reference=entry.reference,
            subject=redact(entry.subject[: 2 * spool.MAX_SUBJECT]) if shown else "",
            omitted_matches=entry.omitted_matches,
            amends=seen.reference,
            allowed_once=entry.allowed_once,
            **msgspec.structs.asdict(found[0]),
        )
        finding = matches.including(finding, found)
        if key in self._open:
            earlier = self._open[key][0]
            finding = matches.merged(earlier, finding)
            finding.mcp_server, finding.mcp_tool = earlier.mcp_server, earlier.mcp_tool
        self._open[key] = finding, seen
        if len(self._open) > _MAX_OPEN:
            self._send(next(iter(self._open)))

    def _add_mcp_names(self, key: str, seen: duplicates.SeenAction, entry: Entry, at: int) -> None:
        """Take the names from whichever hook has them. Cursor's first has no server."""
        if key in self._open and not (finding := self._open[key][0]).mcp_server:
            server, tool = mcp_calls.names_in(entry)
            finding.mcp_server, finding.mcp_tool = server, tool or finding.mcp_tool
        if entry.mcp_server and not seen.has_server:
            seen.has_server = True
            self._on_mcp_call(entry, at)

    def _send(self, key: str) -> None:
        finding, seen = self._open.pop(key)
        if (strictness := matches.strictness(finding)) > seen.strictness:
            # As a finding even if it amends one, so that an older server too hears of a block.
            seen.strictness, seen.reference = strictness, finding.reference
            self._emit(finding)
        elif finding.amends:
            at = finding.time
            self._emit(Counts(time=at, day=_day(at), agent=finding.agent, amendment=finding))


def _day(at: int) -> str:
    return datetime.fromtimestamp(at, UTC).date().isoformat()
