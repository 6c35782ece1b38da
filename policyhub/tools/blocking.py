"""Putting the rules that block an MCP server into a set's draft. Nothing is published."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from typing import Any

from policyhub import authoring
from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.roles import Permission
from policyhub.authoring import data_paths, editing, yaml_writer
from policyhub.authoring.format import SCHEMA
from policyhub.errors import Conflict, Refused
from policyhub.policies import drafts
from policyhub.policies.models import PolicySet
from policyhub.tools import block_rules
from policyhub.tools.models import Tool

Rule = dict[str, Any]


@dataclass(frozen=True)
class Drafted:
    """The set whose draft has the new rules, and their ids."""

    schema_name = "DraftedBlock"

    set: str
    revision: int
    rules: list[str]


def draft(
    actor: Actor, tool: Tool, set_name: str, ways: Collection[str] = (), *, is_new: bool = False
) -> Drafted:
    """Add a rule for each way, by default the advised ones. `is_new` makes the set first."""
    actor.require(Permission.AUTHOR)
    wanted = _checked_rules(tool, ways)
    with audit.atomic():
        if is_new:
            policy_set = drafts.create(actor, set_name, _text(set_name))
        elif found := PolicySet.objects.filter(name=set_name).first():
            policy_set = drafts.locked(found)
        else:
            raise Refused(f"There is no set named {set_name}.", field="set")
        present = data_paths.as_list(editing.data_of(policy_set.draft).get("rules"))
        added = _missing(wanted, [*map(data_paths.as_map, present)])
        if not added:
            raise Conflict(f"The draft of {policy_set} blocks this server already.", field="set")

        def append(data: dict[str, Any]) -> None:
            for at, rule in enumerate(added, len(present)):
                data_paths.put(data, ("rules", at), rule)

        text = editing.edit(policy_set.draft, append)
        saved = drafts.save(actor, policy_set, text, policy_set.revision)
    return Drafted(saved.name, saved.revision, [rule["id"] for rule in added])


def _checked_rules(tool: Tool, ways: Collection[str]) -> list[Rule]:
    if tool.kind != "mcp":
        raise Refused("Only an MCP server can be blocked.")
    possible = block_rules.possible(tool)
    ways = ways or block_rules.advised(tool)
    if not ways or set(ways) - set(possible):
        fix = f"Use {' or '.join(possible)}." if possible else "It has no name and no identity."
        raise Refused(f"This server cannot be blocked that way. {fix}", field="by")
    rules = [block_rules.rule(tool, way) for way in possible if way in ways]
    if errors := authoring.check(_text("blocked", rules=rules)).errors:
        raise Refused(f"No sound rule can be made of this server. {errors[0].message}", field="by")
    return rules


def _text(name: str, **fields: object) -> str:
    return yaml_writer.document({"schema": SCHEMA, "name": name, "layer": "enterprise", **fields})


def _missing(wanted: list[Rule], present: list[Rule]) -> list[Rule]:
    """The wanted rules that the draft lacks, each under an id that is free."""
    denials = [_matchers(it) for it in present if it.get("action", "deny") == "deny"]
    taken = {str(it.get("id")).lower() for it in present}
    return [
        rule | {"id": _free_id(rule["id"], taken)}
        for rule in wanted
        if _matchers(rule) not in denials
    ]


def _matchers(rule: Rule) -> tuple[object, object]:
    return rule.get("mcp"), rule.get("unless")


def _free_id(wanted: str, taken: Collection[str]) -> str:
    ids = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(one for one in ids if one not in taken)
