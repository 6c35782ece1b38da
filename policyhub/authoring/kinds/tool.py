"""How a `tool` rule is written."""

from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.name_checks import check_names
from policyhub.authoring.shapes import WORDS

KIND = KindSpec(
    label="Tool",
    example="tool: WebFetch",
    fields={"names": MatcherField(WORDS, "Globs for the tool's name.", lint=check_names)},
    ask_is_ignored=lambda matcher: True,
)
