"""The page that lists a draft's parts, and the one with its grades."""

from tests.support.pages import text_of

PAGE = "/sets/base/edit/"


def test_each_part_is_summarised(author, draft):
    draft.holds("""\
groups: [web]
except_groups: [lab]
packs: [{name: git, action: ask}, no-such-pack]
rules: [{id: tools, tool: {}, unless: {names: [Read, Grep]}}]
context: [{at: start, text: Be careful.}]
hooks: {stop: [{run: [notify, --all]}]}
scripts: {a.sh: "#!/bin/sh\\ntrue\\n"}
""")
    shown = text_of(author.get(PAGE))
    for summary in (
        "Groups web, except lab",
        "action: ask",
        "tools Tool anything unless names: Read, Grep",
        "At start Be careful.",
        "stop Program notify --all",
        "a.sh 2 lines",
    ):
        assert summary in shown


def test_a_problem_marks_the_row_that_it_is_in(author, draft):
    draft.holds("""\
rules: [{id: a, tool: {names: x}}, {id: b, tool: {nmes: x}}]
hooks: {stopp: [{run: [a]}, {run: [b]}]}
""")
    context = author.get(PAGE).context
    codes = [[it.code for it in row.problems] for row in (*context["rules"], *context["hooks"])]
    assert codes == [[], ["unknown-key"], ["unknown-event"], []]


def test_a_draft_that_is_not_yaml_leads_to_the_yaml_tab(author, draft):
    draft.holds("rules: [")
    assert "The forms cannot read this draft" in text_of(author.get(PAGE))


def test_a_link_on_the_second_page_opens_its_own_rule(author, draft):
    draft.holds("rules:\n" + "".join(f"- {{id: r{n}, tool: {{names: x}}}}\n" for n in range(101)))
    [row] = author.get(PAGE, {"page": 2}).context["rules"]
    assert author.get(row.url).context["form"].part["id"] == row.title == "r100"


def test_grades_are_narrowed_by_agent_and_grade(author, draft):
    draft.holds("rules: [{id: a, shell: {program: x}}, {id: b, tool: {names: x}, action: record}]")
    page = author.get(f"{PAGE}grades/", {"agent": "codex", "grade": "detect"}).context["page"]
    assert [(it.rule, it.agent) for it in page] == [("base/b", "codex")]
