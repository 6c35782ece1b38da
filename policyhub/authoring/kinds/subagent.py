"""How a `subagent` rule is written."""

from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.name_checks import check_names
from policyhub.authoring.shapes import WORDS

KIND = KindSpec(
    label="Subagent",
    example="subagent: explore",
    fields={"types": MatcherField(WORDS, "Globs for the subagent's type.", lint=check_names)},
    ask_is_ignored=lambda matcher: True,
)
