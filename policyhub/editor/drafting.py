"""Starting and changing drafts, for the pages and the API alike."""

from collections.abc import Callable
from typing import Any

from policyhub.accounts.audit import Actor
from policyhub.authoring import data_paths, editing, skill_folders, templates, yaml_writer
from policyhub.authoring.format import SCHEMA, check_name
from policyhub.authoring.problems import quote, suggest
from policyhub.errors import Conflict, Refused
from policyhub.policies import drafts
from policyhub.policies.models import PolicySet


def start(actor: Actor, name: str, template: str = "") -> PolicySet:
    """A new draft: a copy of a template, or an empty set."""
    check_name(name)
    if not template:
        text = yaml_writer.document({"schema": SCHEMA, "name": name, "layer": "enterprise"})
    elif template in templates.names():
        text = editing.edit(templates.load(template).text, lambda data: data.update(name=name))
    else:
        fix = suggest(template, templates.names())
        raise Refused(f"There is no template {quote(template)}. {fix}", field="template")
    return drafts.create(actor, name, text)


def change(
    actor: Actor, policy_set: PolicySet, revision: int, edit: Callable[[dict[str, Any]], object]
) -> PolicySet:
    """Change the draft's data and keep its comments, if it is still at `revision`."""
    text = drafts.at_revision(policy_set, revision).draft
    return drafts.save(actor, policy_set, editing.edit(text, edit), revision)


def add_skill(
    actor: Actor, policy_set: PolicySet, skill: skill_folders.ImportedSkill, *, replace: bool
) -> PolicySet:
    def edit(draft: dict[str, Any]) -> None:
        if skill.name in data_paths.as_map(draft.get("skills")) and not replace:
            raise Conflict(f"The draft already has the skill {skill.name}.", field="replace")
        skill_folders.add(draft, [skill])

    return change(actor, policy_set, policy_set.revision, edit)
