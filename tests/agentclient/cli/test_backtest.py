import json

import pytest
from click.testing import CliRunner

from agentclient.cli.main import agent
from tests.support.history import Worked
from tests.support.policy import rule

DRAFT = """
schema: 1
name: draft
layer: enterprise
packs: [git]
rules:
  - {id: deploy, shell: {program: deploy}, message: Use the pipeline.}
  - {id: words, text: {regex: [secret], in: [prompt]}, message: Not that.}
"""


@pytest.fixture
def backtest(tmp_path):
    device = Worked(tmp_path).enforce(rule("shell", args=["prod"]))
    device.run(
        "deploy prod", "deploy --token hunter2 \x1b[2J", "git push --force origin main", "ls"
    )
    device.act(event="prompt", prompt="Hello")

    def run(*options, text=DRAFT, encoding="utf-8"):
        (file := tmp_path / "draft.yaml").write_text(text, encoding)
        return CliRunner().invoke(agent, ["--root", str(tmp_path), "backtest", str(file), *options])

    return run


def test_it_shows_the_commands_with_no_setting_and_no_server(backtest):
    shown = backtest().stdout
    assert "Your recorded actions: 5" in shown
    assert "draft/deploy: 2 matched, 1 new, 0 unknown" in shown
    assert "deny    shell   deploy prod" in shown and "git push --force origin main" in shown
    assert "draft/words: 0 matched, 0 new, 1 unknown" in shown
    assert "hunter2" not in shown and "\x1b" not in shown


def test_json_has_every_rule_and_the_latest_actions(backtest):
    result = json.loads(backtest("--json", "-n", "1", encoding="utf-16").stdout)
    assert {"rule": "draft/deploy", "actions": 2, "new": 1, "unknown": 0} in result["rules"]
    [latest] = [it["subject"] for it in result["matches"] if it["rule"] == "draft/deploy"]
    assert latest.startswith("deploy --token")
    assert [it["type"] for it in result["unknown"]] == ["prompt"]


def test_a_faulty_file_is_refused_with_its_line(backtest):
    refused = backtest(text=DRAFT.replace("program:", "programme:"))
    assert refused.exit_code == 1 and "line 7" in refused.stderr and "program?" in refused.stderr
