"""The form for choosing packs and their options."""

from typing import Any

from policyhub.authoring import data_paths, packs
from policyhub.authoring.format import ACTIONS
from policyhub.authoring.problems import Path
from policyhub.editor.forms.fields import Checkbox, Checkboxes, Lines, Select, as_text
from policyhub.editor.forms.part import PartForm


class PacksForm(PartForm):
    noun = "packs"
    lead = "Tested rules for the commonest mistakes. They know dry runs."
    owns = ("packs",)

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        """Each pack's options by its name, with `on` for its checkbox."""
        listed = data_paths.as_list(draft.get("packs"))
        uses = (use if isinstance(use, dict) else {"name": use} for use in listed)
        return {as_text(use.get("name")): use | {"on": True} for use in uses}

    def build(self) -> None:
        self.part = self.unused_packs | self.part
        for pack in map(packs.load, packs.names()):
            self.group()
            self.add((pack.name, "on"), pack.title, pack.description, Checkbox())
            self.group(f"Options and {len(pack.rule_ids)} rules", folded=True)
            action = Select(ACTIONS[:3], blank="Each rule's own")
            self.add((pack.name, "action"), "Action", "", action)
            for name, option in pack.options.items():
                about = f"{option.description} By default: {', '.join(option.default) or 'none'}."
                self.add((pack.name, name), name.replace("_", " ").capitalize(), about, Lines())
            rules = [(it["id"], f"{it['id']}: {it.get('message', '')}") for it in pack.written]
            self.add((pack.name, "skip"), "Leave out", "", Checkboxes(rules))

    def store(self, draft: dict[str, Any], part: dict[str, Any]) -> None:
        self.unused_packs = {name: use for name, use in part.items() if use and not use.get("on")}
        in_use = self.part_at(draft, ())
        in_order = {name: part.get(name, {}) for name in (*in_use, *part)}
        ticked = [{"name": name} | use for name, use in in_order.items() if use.pop("on", None)]
        uses = [use if len(use) > 1 else use["name"] for use in ticked]
        super().store(draft, {"packs": uses} if uses else {})
