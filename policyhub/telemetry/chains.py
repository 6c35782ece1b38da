"""Following a device's hash chain: which links are new, repeated or in conflict."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agentclient.policy.messages import Link, link_hash
from policyhub.telemetry.models import Chain

MAX_SEQ = 2**62
_MAX_SKIPPED_RUNS = 100


@dataclass
class ChainResult:
    new: list[Link] = field(default_factory=list)
    rejected: list[Link] = field(default_factory=list)
    conflict: str = ""  # the first one
    skipped: int = 0

    def note_conflict(self, link: Link, what: str) -> None:
        self.conflict = self.conflict or f"Event {link.seq} {what}."


def follow(chain: Chain, links: list[Link], stored: Mapping[int, set[str]]) -> ChainResult:
    """Advance `chain`, unsaved. `stored` has the hashes on record for these sequence numbers."""
    result = ChainResult()
    taken: dict[int, str] = {chain.seq: chain.hash}
    for link in sorted(links, key=lambda link: link.seq):
        known = stored.get(link.seq, set()) | ({taken[link.seq]} if link.seq in taken else set())
        if link.hash[:64] in known:
            continue
        if link.hash != link_hash(chain.epoch, link.seq, link.previous, link.body):
            result.note_conflict(link, "does not match its own hash")
            result.rejected.append(link)
            if link.seq == chain.seq + 1:
                chain.seq, chain.hash = link.seq, ""
        elif link.seq > chain.seq or _fill(chain, link.seq):
            _advance(chain, link, result)
            result.new.append(link)
            taken[link.seq] = link.hash
        elif known:
            result.note_conflict(link, "differs from the one stored under that number")
            result.rejected.append(link)
        # Otherwise it repeats a link that left no row, or whose row has passed retention.
    return result


def _advance(chain: Chain, link: Link, result: ChainResult) -> None:
    if link.seq <= chain.seq:
        return
    if link.seq > chain.seq + 1:
        result.skipped += link.seq - chain.seq - 1
        chain.skipped = [*chain.skipped, [chain.seq + 1, link.seq - 1]][-_MAX_SKIPPED_RUNS:]
    elif chain.hash and link.previous != chain.hash:
        result.note_conflict(link, "does not follow from the one before it")
    chain.seq, chain.hash = link.seq, link.hash


def _fill(chain: Chain, seq: int) -> bool:
    """Whether this number was skipped earlier. If so, it no longer is."""
    for index, (first, last) in enumerate(chain.skipped):
        if first <= seq <= last:
            rest = [[first, seq - 1], [seq + 1, last]]
            chain.skipped[index : index + 1] = [run for run in rest if run[0] <= run[1]]
            return True
    return False
