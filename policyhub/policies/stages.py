"""Which devices get a candidate."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass


def bucket(set_name: str, device_id: str) -> int:
    """Return a device's fixed place, from 0 to 99, in the order in which a set rolls out.

    It depends on the set, so the same laptops are not always first.
    """
    digest = hashlib.sha256(f"{set_name}\n{device_id}".encode()).digest()
    return int.from_bytes(digest[:8]) % 100


@dataclass(frozen=True)
class Stage:
    groups: tuple[str, ...] = ()
    percent: int = 0

    @classmethod
    def of(cls, groups: Collection[str], percent: int) -> "Stage":
        return cls(tuple(sorted(set(groups))) if percent != 100 else (), percent)

    def __or__(self, other: "Stage") -> "Stage":
        """The smallest stage that has the devices of both."""
        return Stage.of({*self.groups, *other.groups}, max(self.percent, other.percent))

    def covers(self, other: "Stage") -> bool:
        return self | other == self | self

    def includes(self, set_name: str, device_id: str, groups: Collection[str]) -> bool:
        piloting = any(group in groups for group in self.groups)
        return piloting or bucket(set_name, device_id) < self.percent

    def __str__(self) -> str:
        if self.percent >= 100:
            return "everyone"
        share = [f"{self.percent}% of devices"] if self.percent else []
        pilots = [f"the group{'s' * (len(self.groups) > 1)} {', '.join(self.groups)}"]
        return " and ".join((pilots if self.groups else []) + share) or "nobody"


EVERYONE = Stage(percent=100)
NOBODY = Stage()
