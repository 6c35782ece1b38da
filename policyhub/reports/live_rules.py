"""The rules and hooks of the releases that are live."""

from policyhub.policies import delivery
from policyhub.policies.models import Release

HOOK = "hook"


def live_rules() -> dict[str, tuple[str, str]]:
    """The set's mode and the action of each rule in a stable or candidate release.

    Their hooks are there too, with HOOK for an action.
    """
    live = delivery.current().index["sets"].values()
    digests = [p["digest"] for one in live for p in (one["stable"], one["candidate"]) if p]
    found: dict[str, tuple[str, str]] = {}
    for release in Release.objects.filter(digest__in=digests).only("mode", "text"):
        for hooks in release.document["hooks"].values():
            found |= {hook["id"]: (release.mode, HOOK) for hook in hooks}
        found |= {rule["id"]: (release.mode, rule["action"]) for rule in release.document["rules"]}
    return found
