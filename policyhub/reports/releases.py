"""What reports need to know of the releases that devices name by digest."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from policyhub.policies import delivery
from policyhub.policies.models import Release

# A digest names its content, so what was read once holds for ever.
_enforced: dict[str, tuple[bool, bool]] = {}


@dataclass(frozen=True)
class Held:
    """A release on a device. Only `set` and `digest` are known if this server never made it."""

    set: str
    digest: str
    number: int | None = None
    layer: str = ""
    mode: str = ""
    published: datetime | None = None
    published_by: str = ""
    approved_by: str = ""


def enforced_by(digests: Collection[str]) -> tuple[bool, bool]:
    """Whether any of these releases enforces a rule, and whether any writes a hook."""
    if unread := [digest for digest in digests if digest not in _enforced]:
        rows = Release.objects.filter(digest__in=unread)
        for digest, mode, rules, hooks in rows.values_list(
            "digest", "mode", "rule_count", "hook_count"
        ):
            _enforced[digest] = (rules > 0, hooks > 0) if mode == "enforce" else (False, False)
    known = [_enforced[digest] for digest in digests if digest in _enforced]
    return any(rules for rules, _ in known), any(hooks for _, hooks in known)


def describe(holdings: Iterable[dict[str, str]]) -> list[list[Held]]:
    """Each map of set names to digests, with who published and who approved each release."""
    holdings = list(holdings)
    rows = Release.objects.filter(digest__in={d for held in holdings for d in held.values()})
    columns = ("digest", "number", "layer", "mode", "published", "published_by", "approved_by")
    known = {row["digest"]: row for row in rows.values(*columns)}
    return [
        [
            Held(name, **known.get(digest, {"digest": digest}))
            for name, digest in sorted(held.items())
        ]
        for held in holdings
    ]


def live_rules() -> dict[str, tuple[str, str]]:
    """The set's mode and the action of each rule in a stable or candidate release."""
    live = delivery.current().index["sets"].values()
    digests = [p["digest"] for one in live for p in (one["stable"], one["candidate"]) if p]
    return {
        rule["id"]: (release.mode, rule["action"])
        for release in Release.objects.filter(digest__in=digests).only("mode", "text")
        for rule in release.document["rules"]
    }
