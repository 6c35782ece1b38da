"""A kind of rule is one module on each side, and one line in the engine's table.

A made-up kind is added that way to a copy of the source, which is then asked about it.
"""

import json
import subprocess
import sys

import pytest

from tests.support.source_copy import copy_source

TABLE_LINE = '    "service": "command",\n'
ENGINE_MODULE = """
from agentclient.engine import globs
from agentclient.engine.kinds.base import RuleKind


class ServiceRules(RuleKind):
    def in_command(self, command, folder):
        for unit in command.args[1:] if command.program == "systemctl" else ():
            def fits(matcher):
                return globs.match_any(matcher.get("units", ["*"]), unit)

            for number in self.matching(self.policy.candidates("service", unit), fits):
                yield number, unit, folder


KIND = ServiceRules
"""
AUTHORING_MODULE = """
from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.name_checks import check_names
from policyhub.authoring.shapes import WORDS

KIND = KindSpec(
    label="Service",
    example="systemctl stop db",
    fields={"units": MatcherField(WORDS, "Globs for a unit.", "Unit names", lint=check_names)},
    takes_commands=True,
)
"""
POLICY = """
schema: 1
name: ops
layer: enterprise
rules:
  - id: keep-running
    service: {units: ["db*", "a|b"]}
    unless: {units: db-test}
    examples: {match: systemctl stop db, pass: systemctl stop web}
"""
QUESTIONS = """
import json, os, sys

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.support.settings"
import django

django.setup()
from agentclient import examples
from agentclient.agents import registry
from agentclient import features
from agentclient.policy.selection import assemble
from policyhub import authoring
from policyhub.authoring import editing
from policyhub.authoring.format import json_schema
from policyhub.editor.forms.rules import RuleForm
from policyhub.editor.outline import Outline
from tests.support import reference

text = sys.stdin.read()
report = authoring.check(text)
policy = assemble({"digest": report.release}, "linux")


def verdicts(command):
    judged = (examples.judge(policy, {"shell": command}, agent) for agent in registry.NAMES)
    return sorted({simulation.strictest.outcome for simulation in judged})


row = Outline("ops", editing.data_of(text), report).rows("rules")[0]
answers = {
    "schema": json_schema()["$defs"]["rule"]["properties"],
    "reference": "\\n".join(reference.policy_reference()),
    "form": str(RuleForm(None, {}, None, "service")),
    "outline": [row.kind, row.summary],
    "problems": [[problem.code, problem.field] for problem in report.problems],
    "grades": sorted({grade.grade for grade in report.grades if grade.agent != "opencode"}),
    "requires": report.release["requires"],
    "missing": features.missing(report.release["requires"]),
    "match": verdicts("sudo sh -c 'systemctl stop db'"),
    "other": verdicts("systemctl stop web"),
    "excepted": verdicts("systemctl stop db-test"),
    "past a limit": verdicts("$(" * 99 + ")" * 99),
}
print(json.dumps(answers))
"""


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    copy = copy_source(tmp_path_factory.mktemp("source"))
    table = copy / "agentclient/engine/kinds/__init__.py"
    table.write_text(table.read_text().replace("TOPICS = {\n", "TOPICS = {\n" + TABLE_LINE))
    (copy / "agentclient/engine/kinds/service.py").write_text(ENGINE_MODULE)
    (copy / "policyhub/authoring/kinds/service.py").write_text(AUTHORING_MODULE)
    done = subprocess.run(
        [sys.executable, "-c", QUESTIONS], input=POLICY, cwd=copy, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_it_is_in_the_json_schema(answers):
    assert answers["schema"]["service"]["properties"]["units"]["description"] == "Globs for a unit."


def test_it_is_in_the_reference(answers):
    table = "### `service`\n| Field | Meaning |\n| --- | --- |\n| `units` | Globs for a unit. |"
    assert table in answers["reference"]


def test_the_editor_has_a_form_and_a_summary_for_it(answers):
    for text in ("Unit names", 'name="service-units"', 'name="unless-0-units"'):
        assert text in answers["form"]
    assert answers["outline"] == ["Service", "units: db*, a|b unless units: db-test"]


def test_its_fields_are_linted_and_its_examples_hold(answers):
    assert answers["problems"] == [["never-matches", "rules[0].service.units[1]"]]


def test_it_is_graded_by_the_hooks_that_show_a_command(answers):
    assert answers["grades"] == ["enforced"]


def test_a_release_requires_it_and_the_client_has_it(answers):
    assert (answers["requires"], answers["missing"]) == (["rule:service"], [])


def test_every_agent_gets_its_verdict(answers):
    assert answers["match"] == ["deny"]
    assert answers["other"] == answers["excepted"] == ["allow"]


def test_a_command_that_cannot_be_judged_is_denied_for_its_sake(answers):
    assert answers["past a limit"] == ["deny"]
