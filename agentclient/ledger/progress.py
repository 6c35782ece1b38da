"""How far the spools have been read. It is saved in one transaction with the events."""

import msgspec

from agentclient.ledger import duplicates
from agentclient.ledger.mcp_calls import Tally
from agentclient.policy.messages import Counts

MAX_RECENT_BYTES = 256 * 1024
# A file that was renamed just as the folder was listed is missed once, and one that a hook dropped
# is settled by a later note. So the positions of absent files outlive them for a while.
_KEPT_ABSENT = 50


class Position(msgspec.Struct, array_like=True):
    offset: int = 0
    records: int = 0  # that have been read, or counted as lost


class UserProgress(msgspec.Struct, omit_defaults=True):
    """How far one account's spool has been read. No other account's records can change it."""

    name: str = ""  # as last looked up, so that the pseudonym holds while a directory is away
    positions: dict[str, Position] = {}  # by segment
    tallies: dict[str, int] = {}  # how much of each is in a gap
    recent: dict[str, duplicates.SeenAction] = {}
    started: dict[str, float] = {}  # when the current file was first seen
    unsent: int = 0  # bytes in the ledger
    mcp_calls: dict[str, Tally] = {}  # not yet in the chain

    def forget_actions(self, now: float) -> None:
        duplicates.forget_old(self.recent, now)
        room = MAX_RECENT_BYTES
        for key in sorted(self.recent, key=lambda key: -self.recent[key].time):
            room -= len(key) + len(msgspec.json.encode(self.recent[key]))
            if room < 0:
                del self.recent[key]


class Progress(msgspec.Struct, omit_defaults=True):
    users: dict[str, UserProgress] = {}  # by uid or SID
    next_user: str = ""  # the first that the last round had no time for
    head: int = 0  # the ledger's, after the last round
    counts: dict[str, Counts] = {}  # not yet in the chain
    lost: dict[str, int] = {}  # likewise, by cause
    last_called: dict[str, int] = {}
    # The first release kept these for all users together. Each user starts from a copy.
    positions: dict[str, Position] = {}
    recent: dict[str, duplicates.SeenAction] = {}

    def of(self, owner_id: str) -> UserProgress:
        if owner_id not in self.users:
            recent = msgspec.convert(
                msgspec.to_builtins(self.recent), dict[str, duplicates.SeenAction]
            )
            self.users[owner_id] = UserProgress(recent=recent)
        return self.users[owner_id]

    def position(self, user: UserProgress, segment: str) -> Position:
        if segment not in user.positions:
            shared = self.positions.get(segment, Position())
            user.positions[segment] = Position(shared.offset, shared.records)
        return user.positions[segment]

    def forget_shared(self) -> None:
        """Drop the first release's shared positions that users have taken over.

        Call once every file that is there has a position of its owner's.
        """
        taken = {segment for user in self.users.values() for segment in user.positions}
        left = [item for item in self.positions.items() if item[0] not in taken]
        self.positions, self.recent = dict(left[-_KEPT_ABSENT:]), {}


def forget_absent(known: dict[str, Position] | dict[str, int], present: set[str]) -> None:
    for absent in [name for name in known if name not in present][:-_KEPT_ABSENT]:
        del known[absent]
