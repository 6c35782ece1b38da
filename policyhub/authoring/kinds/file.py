"""How a `file` rule is written."""

from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.shapes import WORDS, Choice, Many

KIND = KindSpec(
    label="File",
    example="read: deploy/site.pem",
    fields={
        "paths": MatcherField(WORDS, "Globs, as in .gitignore; `{a,b}` is a or b."),
        "access": MatcherField(Many(Choice(("read", "write", "delete"))), "All three by default."),
    },
    ask_is_ignored=lambda matcher: True,
    ask_works_in="shell commands",
)
