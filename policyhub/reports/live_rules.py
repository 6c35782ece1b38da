"""The rules and hooks of the releases that are live."""

from agentclient.engine import built_in
from policyhub.policies import delivery
from policyhub.policies.models import Release

HOOK = "hook"
# What each of the client's own rules denies. They belong to no release.
BUILT_IN = {
    built_in.COMMAND_RULE: "Built into the client: an agent may not run `policyhub-agent allow`.",
    built_in.STORE_RULE: (
        "Built into the client: an agent may not change the files of `policyhub-agent allow`."
    ),
    built_in.UNLISTED_SERVER_RULE: (
        "Built into the client: a set has `only_listed_mcp_servers`, and this server is not under "
        "`mcp_servers` with its address or launch line. List it there to allow it."
    ),
}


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
