"""Adding ready-made rules to a set's draft."""

from collections.abc import Collection
from itertools import count
from typing import Any

from agentclient.engine import kinds
from policyhub.accounts.audit import Actor
from policyhub.authoring import data_paths, editing
from policyhub.errors import Refused
from policyhub.policies import drafts
from policyhub.policies.models import PolicySet

Rule = dict[str, Any]  # as an author writes it


def add(actor: Actor, set_name: str, wanted: list[Rule]) -> tuple[PolicySet, list[str]]:
    """Append those that the draft lacks, in the caller's transaction. Returns their ids."""
    found = PolicySet.objects.filter(name=set_name).first()
    if found is None:
        raise Refused(f"There is no set named {set_name}.", field="set")
    policy_set = drafts.locked(found)
    present = data_paths.as_list(editing.data_of(policy_set.draft).get("rules"))
    added = _missing(wanted, [*map(data_paths.as_map, present)])

    def append(data: dict[str, Any]) -> None:
        for at, rule in enumerate(added, len(present)):
            data_paths.put(data, ("rules", at), rule)

    if added:
        text = editing.edit(policy_set.draft, append)
        policy_set = drafts.save(actor, policy_set, text, policy_set.revision)
    return policy_set, [rule["id"] for rule in added]


def choices() -> dict[str, str]:
    """The sets that rules can be added to, each with whom it is for."""
    sets = PolicySet.objects.filter(retired=None).select_related("stable")
    return {it.name: _label(it) for it in sets.defer("draft", "stable__source", "stable__text")}


def _label(policy_set: PolicySet) -> str:
    if not (release := policy_set.stable):
        return f"{policy_set} (not published)"
    watching = "; in monitor mode, so it denies nothing" * (release.mode == "monitor")
    return f"{policy_set} ({release.audience}{watching})"


def _missing(wanted: list[Rule], present: list[Rule]) -> list[Rule]:
    """The wanted rules that the draft lacks, each under an id that is free."""
    known, taken = [*map(_effect, present)], {str(it.get("id")).lower() for it in present}
    added = []
    for rule in wanted:
        if _effect(rule) not in known:
            added.append(rule | {"id": _free_id(rule["id"], taken)})
            taken.add(added[-1]["id"])
    return added


def _effect(rule: Rule) -> list[object]:
    return [rule.get("action", "deny"), *map(rule.get, ("unless", *kinds.names()))]


def _free_id(wanted: str, taken: Collection[str]) -> str:
    ids = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(one for one in ids if one not in taken)
