import pytest
import yaml

from policyhub.policies import drafts
from policyhub.policies.models import PolicySet


class Draft:
    """The draft of the set `base`, as it is stored now."""

    HEAD = "schema: 1\nname: base\nlayer: enterprise\n"

    def __init__(self, colleague):
        self._colleague = colleague
        drafts.create(colleague, "base", self.HEAD)

    def holds(self, body):
        """A colleague saves it with this text after its head."""
        drafts.save(self._colleague, self.row, self.HEAD + body, self.row.revision)

    @property
    def row(self):
        return PolicySet.objects.get(name="base")

    @property
    def body(self):
        return self.row.draft.removeprefix(self.HEAD)

    @property
    def data(self):
        return yaml.safe_load(self.row.draft)


@pytest.fixture
def draft(actor):
    return Draft(actor("author", "colleague"))


@pytest.fixture
def author(console):
    return console("author")
