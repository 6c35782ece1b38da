"""Putting the rules that block an MCP server into a set's draft. Nothing is published."""

from collections.abc import Collection
from dataclasses import dataclass

from policyhub import authoring
from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.roles import Permission
from policyhub.authoring import yaml_writer
from policyhub.authoring.format import SCHEMA
from policyhub.errors import Conflict, Refused
from policyhub.policies import draft_rules, drafts
from policyhub.policies.draft_rules import Rule
from policyhub.tools import block_rules
from policyhub.tools.models import Tool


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
            drafts.create(actor, set_name, _text(set_name))
        saved, added = draft_rules.add(actor, set_name, wanted)
        if not added:
            raise Conflict(f"The draft of {saved} blocks this server already.", field="set")
    return Drafted(saved.name, saved.revision, added)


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
