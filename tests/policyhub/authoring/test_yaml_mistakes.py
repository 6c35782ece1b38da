import re

import pytest

from policyhub import authoring

HEAD = "schema: 1\nname: base\nlayer: enterprise\n"
RULE = "rules:\n  - id: a\n    shell: {program: rm}\n"
QUOTED = """\
description: "All of us"
contact: "#security-help"
groups: ["web", 'data']
rules:
  - id: a
    file:
      paths:
        - "**/*.pem"
        - '*.key'
    message: "Don't: ask first."
  # It's the second.
  - id: b
    text: {regex: '\\d{16}'}
    message: 'No "cards".'
  - id: c
    shell: {program: "rm"}
"""


@pytest.mark.parametrize(
    ("text", "field", "lost"),
    [
        ("contact: #help", "contact", "#help"),
        ("contact:   #help", "contact", "#help"),
        ("contact:\n  #help", "contact", "#help"),
        ("contact: Slack #help", "contact", "#help"),
        ("except_groups: #ops", "except_groups", "#ops"),
        (RULE + "    message: See ticket #12 first", "rules[0].message", "#12 first"),
        (RULE + "    message: Ask in\n      #help first", "rules[0].message", "#help first"),
        ("rules:\n- id: a\n  text:\n    regex: a #b", "rules[0].text.regex[0]", "#b"),
        ("hooks:\n  stop:\n  - run:\n    - notify\n    - #ops", "hooks.stop[0].run[1]", "#ops"),
    ],
)
def test_text_that_is_read_as_a_comment_is_a_warning(text, field, lost):
    report = authoring.check(HEAD + text)
    assert report.ok
    assert [(it.code, it.field) for it in report.problems] == [("read-as-comment", field)]
    assert f'"{lost}"' in report.problems[0].message


@pytest.mark.parametrize(
    "text",
    [
        "contact: '#help' #why",
        "contact: help # why",
        "contact: help  #why",
        "contact: C#\n#mode: monitor",
        "mode: monitor #for now",
        "groups: #ours\n  - web #the shop",
        "rules: #none yet",
        RULE + "    message: No.\n    #action: ask",
        RULE + '    message: "Long text,\n      note: on two lines"',
    ],
)
def test_real_comments_and_long_quotes_pass(text):
    assert authoring.check(HEAD + text).problems == []


@pytest.mark.parametrize(
    "closing", [it.end() - 1 for it in re.finditer(r"""(?<=[ \[])(["'])[^\n]*?\1""", QUOTED)]
)
def test_an_unclosed_quote_is_reported_where_it_opens(closing):
    text = HEAD + QUOTED[:closing] + QUOTED[closing + 1 :]
    line = (HEAD + QUOTED[:closing]).count("\n") + 1
    first = authoring.check(text).problems[0]
    assert first.line == line and "quote" in first.message


def test_a_long_quote_is_not_blamed_for_a_later_mistake():
    text = HEAD + 'description: "One\n  two"\ncontact: "a\n  b \\d"\n'
    (problem,) = authoring.check(text).problems
    assert problem.line == 7 and "backslashes" in problem.fix
