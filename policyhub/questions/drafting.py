"""Turning a hunt into draft rules. Nothing is published."""

from dataclasses import dataclass

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import ADMINISTER
from policyhub.authoring import data_paths, editing
from policyhub.errors import Conflict, Refused
from policyhub.policies import draft_rules, drafts
from policyhub.questions.models import Question


@dataclass(frozen=True)
class Drafted:
    """The set whose draft has the hunt's rules, and the ids of those that are not from packs."""

    schema_name = "DraftedHunt"

    set: str
    revision: int
    rules: list[str]


def new_set_name(hunt: Question) -> str:
    return f"hunt-{hunt.pk}"


def draft(actor: Actor, hunt: Question, set_name: str = "") -> Drafted:
    """Add the hunt's rules to this set's draft. With none, a new set gets the hunt's whole text."""
    actor.require(ADMINISTER)
    data = editing.data_of(hunt.source)
    rules = [*map(data_paths.as_map, data_paths.as_list(data.get("rules")))]
    with audit.atomic():
        if not set_name:
            name = new_set_name(hunt)
            saved = drafts.create(
                actor, name, editing.edit(hunt.source, lambda it: it.update(name=name))
            )
            return Drafted(name, saved.revision, [rule["id"] for rule in rules])
        if data.get("packs"):
            raise Refused("This hunt uses packs, so it can only become a new set.", field="set")
        saved, added = draft_rules.add(actor, set_name, rules)
        if not added:
            raise Conflict(f"The draft of {saved} has these rules already.", field="set")
        return Drafted(saved.name, saved.revision, added)
