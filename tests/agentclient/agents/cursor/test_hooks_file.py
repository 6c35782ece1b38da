import json
import random
import subprocess

import pytest

from agentclient.agents.cursor.config import EVENTS
from agentclient.agents.cursor.hooks_file import file_faults, matcher_error
from tests.support.programs import need

PIECES = [
    *"ab09(())[[]]{}*+?|^$.-,\\\\",
    *["(?:", "(?=", "(?<=", "(?<!", "(?<n>", "(?P<n>", "(?i)", "(?>", "{2}", "{3,1}", "{1,}"],
    *["\\b", "\\d", "\\k", "\\k<n>", "\\c", "\\cA", "\\x41", "\\u00e9", "\\7", "\N{ROCKET}"],
]
COMPILE_EACH = """
const patterns = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(patterns.map(p => {
  try { new RegExp(p); return true } catch { return false }
})));
"""


def faults(hooks, **options):
    return [str(fault) for fault in file_faults({"version": 1, "hooks": hooks}, **options)]


def test_cursor_has_twenty_one_events():
    assert len(set(EVENTS)) == 21


@pytest.mark.parametrize("matcher", ["(?i)x", "(?P<n>x)", "a++", "*.env", "[z-a]", "(", "x\\"])
def test_matchers_from_other_regex_dialects_are_refused(matcher):
    assert matcher_error(matcher, lenient=True)


@pytest.mark.parametrize("matcher", ["", "*", "Shell|Read", "MCP:.*", "a{", "]", "(?<=a)b", "[^]"])
def test_ordinary_matchers_compile(matcher):
    assert matcher_error(matcher) is None


def test_syntax_of_recent_engines_is_refused_in_policies_but_not_held_against_others():
    assert matcher_error("(?i:x)")
    assert faults({"stop": [{"command": "x", "matcher": "(?i:x)"}]}) == []


def test_matchers_are_judged_as_node_judges_them():
    rng = random.Random(1)
    patterns = {"".join(rng.choices(PIECES, k=rng.randint(1, 7))) for _ in range(20_000)} - {"*"}
    patterns = sorted(pattern for pattern in patterns if pattern.count("(?<n>") < 2)
    node = [need("node", "nodejs"), "-e", COMPILE_EACH]
    verdicts = json.loads(subprocess.check_output(node, input=json.dumps(patterns), text=True))
    assert 2_000 < sum(verdicts) < len(patterns) - 2_000
    pairs = zip(patterns, verdicts, strict=True)
    assert [pattern for pattern, fine in pairs if fine != (matcher_error(pattern) is None)] == []


@pytest.mark.parametrize(
    ("entry", "where"),
    [
        ("x", "hooks.stop[0] "),
        ({}, "hooks.stop[0].command"),
        ({"type": "prompt"}, "hooks.stop[0].prompt"),
        ({"type": ["http"], "command": "x"}, "hooks.stop[0].type"),
        ({"command": "x", "timeout": 0}, "hooks.stop[0].timeout"),
        ({"command": "x", "timeout": True}, "hooks.stop[0].timeout"),
        ({"command": "x", "failClosed": "yes"}, "hooks.stop[0].failClosed"),
        ({"command": "x", "loop_limit": 0}, "hooks.stop[0].loop_limit"),
        ({"command": "x", "matcher": ["Shell"]}, "hooks.stop[0].matcher"),
    ],
)
def test_an_invalid_entry_is_named_by_its_place(entry, where):
    [fault] = faults({"stop": [entry]})
    assert fault.startswith(where)


def test_an_unknown_event_voids_a_file_unless_the_settings_name_it():
    assert faults({"beforeFileEdit": []})
    assert not faults({"beforeFileEdit": []}, extra_events=["beforeFileEdit"])
