"""How a `session` rule is written."""

from functools import partial

from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.name_checks import HOST_MISTAKES, check_names
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path
from policyhub.authoring.shapes import WORDS, Written


def _lint_matcher(matcher: Written, path: Path, log: ProblemLog) -> None:
    for index, domain in enumerate(matcher.get("email_domains", [])):
        if "@" in domain[1:]:
            where, fix = (*path, "email_domains", index), f"Write {domain.rpartition('@')[2][:80]}."
            log.error(where, "never-matches", "Only the part after the @ is compared.", fix)


KIND = KindSpec(
    label="Session",
    example="model: some-model",
    fields={
        "models": MatcherField(WORDS, "Globs for the model's name.", lint=check_names),
        "email_domains": MatcherField(
            WORDS,
            "Domains of the account that is signed in.",
            lint=partial(check_names, also=HOST_MISTAKES),
        ),
    },
    ask_is_ignored=lambda matcher: True,
    lint_matcher=_lint_matcher,
)
