"""How a `package` rule is read, linted and graded."""

import pytest

from policyhub import authoring


def check(*lines):
    head = "schema: 1\nname: deps\nlayer: enterprise\nrules:\n  - id: one\n"
    return authoring.check(head + "".join(f"    {line}\n" for line in lines))


def test_a_version_stays_as_it_was_written_and_older_clients_refuse_the_rule():
    report = check(
        "package: {ecosystems: pypi, names: Django, versions: [1.10, 2.0, '==3.*']}",
        "examples: {match: pip install django==1.10.0, pass: pip install django==1.1}",
    )
    assert not report.problems
    assert report.release["rules"][0]["match"]["versions"] == ["1.10", "2.0", "==3.*"]
    assert report.release["requires"] == ["rule:package"]
    assert {grade.agent for grade in report.grades if grade.grade != "enforced"} == {"opencode"}


@pytest.mark.parametrize(
    ("matcher", "said"),
    [
        *(
            (f"{{versions: '{it}'}}", "is a range")
            for it in ("^1.2.3", "~> 1.2", ">=1", "!=1.*", "1.x", "1 - 2", "1 || 2", "[1.0,2.0)")
        ),
        ("{ecosystems: npm, versions: 1.2}", "1.2.*"),
        ("{versions: latest}", "not an exact version"),
        ("{names: left-pad@1.3.0}", "holds a version"),
        ("{ecosystems: npm, names: '@s/a@2'}", "holds a version"),
        ("{names: requests==2.0}", "holds a version"),
        ("{names: 'pkg:npm/left-pad'}", "more than a name"),
        ("{ecosystems: pip}", "pypi"),
    ],
)
def test_what_could_never_match_is_refused(matcher, said):
    report = check(f"package: {matcher}")
    [problem] = report.problems
    assert report.release is None
    assert said in f"{problem.message} {problem.fix}"


def test_an_exception_is_read_in_the_ecosystems_of_its_rule():
    [problem] = check("package: {ecosystems: npm}", "unless: {names: a, versions: 1.2}").problems
    assert problem.field == "rules[0].unless[0].versions[0]"


def test_a_scope_alone_gets_a_warning():
    [problem] = check("package: {names: '@acme'}").problems
    assert "@acme/*" in problem.fix


def test_formulae_extras_and_addresses_are_names():
    names = "[python@3.12, 'requests[socks]', '@acme/*', 'git+ssh://git@h.example/acme/*']"
    assert not check(f"package: {{names: {names}}}").problems
