"""The forms for a set's own fields."""

from typing import Any

from agentclient.policy.selection import LAYERS
from policyhub.authoring.format import SET, SUPERVISE
from policyhub.authoring.problems import Path
from policyhub.editor.forms.fields import Areas, Checkboxes, Prose, Select
from policyhub.editor.forms.part import PartForm

_SELECTORS = {
    "groups": "Groups",
    "except_groups": "Except groups",
    "os": "Systems",
    "repos": "Repositories",
    "except_repos": "Except repositories",
}


class DetailsForm(PartForm):
    noun = "details"
    owns = ("description", "contact", "layer", "mode", *_SELECTORS)

    def build(self) -> None:
        described = SET.fields
        self.group()
        self.add(("description",), "Description", described["description"], Prose())
        self.add(("contact",), "Contact", described["contact"])
        about = "Its rank, and the file that its hooks go to. A lower layer can only tighten."
        self.add(("layer",), "Layer", about, Select(LAYERS, blank=None), required=True)
        about = "A set in monitor mode blocks nothing, and reports what it would have blocked."
        self.add(("mode",), "Mode", about, Select(["monitor"], blank="enforce"))
        self.group("Applies to", "An empty field sets no condition.")
        for key, label in _SELECTORS.items():
            self.add((key,), label, described[key])


class SupervisionForm(PartForm):
    noun = "supervision"
    lead = "It runs on the laptop, calls no model and never blocks."
    owns = ("supervise",)

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        written = draft.get("supervise")
        return written if isinstance(written, dict) else {"signals": written} if written else {}

    def build(self) -> None:
        signals = [
            ("loops", "Loops: tell an agent when it repeats a failing move"),
            ("drift", "Drift: compare the files that it changed with its goal"),
        ]
        self.group()
        self.add(("signals",), "Watch for", "", Checkboxes(signals))
        self.group("Drift")
        self.add(("areas",), "Areas", "Files that belong together.", Areas())
        self.add(("follow_up",), "Give one follow-up", SUPERVISE.fields["follow_up"])

    def store(self, draft: dict[str, Any], part: dict[str, Any]) -> None:
        value: object = {"signals": []} | part if part.keys() - {"signals"} else part.get("signals")
        super().store(draft, {"supervise": value} if value else {})
