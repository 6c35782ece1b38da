"""When the next round is due.

It goes by the wall clock, since a monotonic one stands still while a laptop sleeps. All waits are
spread, so that an office that wakes at nine does not arrive at the server in one second.
"""

import random

PERIOD = 60
SHORTEST, LONGEST = 1, 3_600
LONGEST_BACK_OFF = 900
WAKE_SPREAD = 30
_ASLEEP_AFTER = 60


class Schedule:
    def __init__(self, chance: random.Random, now: float) -> None:
        self._chance = chance
        self._due = self._looked = now
        self._period = PERIOD
        self._failures = 0
        self._quiet_until = 0.0

    def due(self, now: float) -> bool:
        """Whether a round should start now.

        Ask every few seconds: a longer silence is taken for sleep, or a clock that was set.
        """
        jump, self._looked = now - self._looked, now
        if abs(jump) > _ASLEEP_AFTER:
            self._failures = 0  # The network is probably another one now.
            self._quiet_until += min(jump, 0)
            self._due = max(now, self._quiet_until) + self._chance.uniform(0, WAKE_SPREAD)
        return now >= self._due

    def plan(self, now: float, period: int, failed: bool, retry_after: float) -> None:
        """Set when the next round is due. `period` is the server's wish, or 0 for no answer."""
        if period:
            self._period = min(max(period, SHORTEST), LONGEST)
        self._failures = min(self._failures + 1, 20) if failed else 0
        wait: float = self._period
        if failed:
            # The first retries come early, for a laptop whose Wi-Fi is just coming up.
            wait = min(self._period / 4 * 2 ** (self._failures - 1), max(wait, LONGEST_BACK_OFF))
        wait = max(
            wait * self._chance.uniform(0.8, 1.1), retry_after * self._chance.uniform(1, 1.3)
        )
        self._due, self._quiet_until = now + wait, now + retry_after
