"""Lints a set's `context`: its size, hidden characters, and conditions with no effect."""

from policyhub.authoring import hidden_text
from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.lint.regexes import check_regex
from policyhub.authoring.name_checks import check_names

MAX_TEXT = 8 * 1024

_CONDITIONS = {"when": ("prompt", "subagent"), "paths": ("read",), "types": ("subagent",)}


def check(linted: LintedSet) -> None:
    log = linted.log
    for path, entry in linted.valid_entries("context"):
        if len(entry["text"].strip().encode()) > MAX_TEXT:
            message = "Context text is limited to 8 KiB."
            log.error((*path, "text"), "limit", message, "Shorten it.")
        elif found := hidden_text.CONTROL.search(entry["text"]):
            message = f"The text holds the control character U+{ord(found[0]):04X}."
            fix = "Remove it; only newlines and tabs are allowed."
            log.error((*path, "text"), "invalid-value", message, fix)
        for key, (moment, *others) in _CONDITIONS.items():
            if key in entry and entry["at"] not in (moment, *others):
                message = f"There is nothing to test {key} against at {entry['at']}."
                log.error(
                    (*path, key), "no-effect", message, f"Write `at: {moment}`, or remove it."
                )
        if "when" in entry:
            check_regex(entry["when"], (*path, "when"), log)
        check_names(entry.get("types", []), (*path, "types"), log)
