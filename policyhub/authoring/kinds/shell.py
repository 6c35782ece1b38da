"""How a `shell` rule is written."""

import re
from functools import partial

from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.name_checks import check_names, check_words
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, quote
from policyhub.authoring.shapes import FLAGS, WORDS, Many, Written

_ALTERNATIVES = "Write alternatives as a list inside the list: `args: [[a, b]]`."
_VARIABLE_MISTAKES = ((r"^[$%]", "is no variable's name", "Write the name alone, as NAME."),)


def _lint_matcher(matcher: Written, path: Path, log: ProblemLog) -> None:
    for index, program in enumerate(matcher.get("program", [])):
        base = re.sub(r"(?i)\.(exe|cmd)$", "", re.split(r"[/\\]", program)[-1])
        if base != program:
            message = "A program is matched by its base name, without .exe or .cmd."
            log.error((*path, "program", index), "never-matches", message, f"Write {quote(base)}.")
        elif len(program.split()) > 1:
            first, *rest = program.split()
            message = f"{quote(program)} is matched as the name of one program."
            fix = (
                f"Write `program: {first[:40]}`, and put {quote(' '.join(rest))} in args or flags."
            )
            log.warn((*path, "program", index), "never-matches", message, fix)
    for index, choices in enumerate(matcher.get("args", [])):
        for word in choices:
            if re.match(r"--?[A-Za-z]", word):
                message = f"args are positional words, and {quote(word)} is a flag."
                log.warn((*path, "args", index), "never-matches", message, "Move it to flags.")
            elif re.fullmatch(r"[a-z][a-z0-9-]*( [a-z-]+)+", word):
                message = f"{quote(word)} is matched as one word, space and all."
                fix = "Give each word its own item, and put flags under flags."
                log.warn((*path, "args", index), "never-matches", message, fix)
        check_words(choices, (*path, "args", index), log, _ALTERNATIVES)
    for key in ("flags", "all_flags"):
        for index, flag in enumerate(matcher.get(key, [])):
            _lint_flag(flag, (*path, key, index), log)


def _lint_flag(flag: str, path: Path, log: ProblemLog) -> None:
    name = flag.partition("=")[0]
    if re.search(r"[\s,]", name):
        fix = "Give each flag its own item. For a flag's value, write --flag=value."
        log.warn(path, "never-matches", f"{quote(flag)} is matched as one flag.", fix)
    elif "*" in name:
        message = "A flag's name is no glob; only its value after = is."
        log.warn(path, "never-matches", message, "List each flag in full.")
    elif re.fullmatch(r"\+.", name):
        message = f"Commands take {quote(flag)} as a positional word."
        log.warn(path, "never-matches", message, "Move it to args.")


KIND = KindSpec(
    label="Command",
    example="terraform apply -auto-approve",
    fields={
        "program": MatcherField(
            WORDS, "The program's base name, without .exe or .cmd.", lint=check_names
        ),
        "args": MatcherField(
            Many(WORDS),
            "Globs for positional words, in order; gaps are allowed. `[[a, b]]` is a or b.",
            label="Arguments",
            covers=lambda excused, matched: excused == matched[: len(excused)],
        ),
        "flags": MatcherField(
            FLAGS,
            "Any of these flags. -f matches inside -rf; --flag=glob tests a value.",
            label="Any of these flags",
            lint=check_words,
        ),
        "all_flags": MatcherField(
            FLAGS,
            "All of these flags.",
            label="All of these flags",
            lint=check_words,
            covers=lambda excused, matched: set(excused) <= set(matched),
        ),
        "env": MatcherField(
            WORDS,
            "Variables that the line sets for the command, as NAME or NAME=glob.",
            label="Variables",
            lint=partial(check_names, also=_VARIABLE_MISTAKES),
        ),
    },
    can_rewrite=True,
    takes_commands=True,
    lint_matcher=_lint_matcher,
)
