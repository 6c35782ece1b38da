"""The form for a context entry: advice for the model."""

from policyhub.authoring.compiler import context_id
from policyhub.authoring.format import CONTEXT, MOMENTS
from policyhub.editor.forms.fields import Code, Prose, Select
from policyhub.editor.forms.part import PartForm


class ContextForm(PartForm):
    noun = "context"
    lead = "Advice for the model. It never decides a permission."
    key = "context"

    def build(self) -> None:
        described = CONTEXT.fields
        self.group()
        about = (
            "At stop it is a follow-up turn, given once. At always it goes into each agent's own "
            "instructions."
        )
        self.add(("at",), "Given at", about, Select(MOMENTS, blank=None), required=True)
        self.add(("text",), "Text", described["text"], Prose(), required=True)
        self.group("Only if")
        self.add(("when",), "The prompt matches", "An RE2 regex, for prompt or subagent.", Code())
        self.add(("paths",), "The file that is read matches", described["paths"])
        self.add(("types",), "The subagent's type matches", described["types"])

    def graded_as(self, set_name: str) -> list[str]:
        index = int(self.path[1]) if self.path else len(self.entries(self.draft))
        return [context_id(set_name, index + 1, self.part)]
