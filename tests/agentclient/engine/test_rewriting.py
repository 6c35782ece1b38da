"""A rewrite changes a command that then runs, so each case gives the whole new line."""

import json

import pytest

from tests.support.policy import ScratchDevice, rule

IGNORE_SCRIPTS = rule("shell", program="npm", args=[["ci", "install"]], add=["--ignore-scripts"])


def answer(tmp_path, rewrite, line, dialect="bash"):
    device = ScratchDevice(tmp_path).enforce(rewrite)
    call = {"event": "before", "cwd": str(device.workspace), "can": ["rewrite"], "dialect": dialect}
    return device.send(json.dumps(call | {"shell": line}).encode(), agent="generic")


@pytest.mark.parametrize(
    ("line", "rewritten"),
    [
        ("npm install left-pad", "npm install --ignore-scripts left-pad"),
        ("cd  'a b' &&  npm ci >log # note", "cd  'a b' &&  npm ci --ignore-scripts >log # note"),
        ("npm ci; npm install", "npm ci --ignore-scripts; npm install --ignore-scripts"),
        ("sudo npm --silent ci", "sudo npm --silent ci --ignore-scripts"),
        ("npm install -- ci", "npm install --ignore-scripts -- ci"),
        ("echo é😀 && npm ci", "echo é😀 && npm ci --ignore-scripts"),
    ],
)
def test_a_flag_is_added_after_the_subcommand_and_all_else_stays(tmp_path, line, rewritten):
    assert answer(tmp_path, IGNORE_SCRIPTS, line)["shell"] == rewritten


@pytest.mark.parametrize(
    ("flag", "line", "rewritten"),
    [
        ("--no-verify", "git commit --no-verify -m x", "git commit -m x"),
        ("--no-verify", "git commit -m x >log --no-verify", "git commit -m x >log"),
        ("-n", "git commit -an", "git commit -a"),
        ("-n", "git commit -n -a", "git commit -a"),
        ("-n", "git commit -n -- -n", "git commit -- -n"),
        ("--author", "git commit --author=x -a", "git commit -a"),
        ("--author", "git commit --author x -a", "git commit -a"),
        ("--author=x*", "git commit --author xy --author=z", "git commit --author=z"),
    ],
)
def test_a_flag_is_removed_with_its_value_and_nothing_more(tmp_path, flag, line, rewritten):
    assert answer(tmp_path, rule("shell", program="git", remove=[flag]), line)["shell"] == rewritten


def test_one_flag_takes_the_place_of_another(tmp_path):
    safer = rule("shell", program="git", flags="--force", add=["--dry-run"], remove=["--force"])
    assert (
        answer(tmp_path, safer, "git push --force origin")["shell"] == "git push --dry-run origin"
    )


@pytest.mark.parametrize(
    ("dialect", "flag", "written"),
    [
        ("bash", "--note=it's $HOME", "'--note=it'\\''s $HOME'"),
        ("powershell", "--note=it's $HOME", "'--note=it''s $HOME'"),
        ("bash", "-var=a.b", "-var=a.b"),
        ("powershell", "-var=a.b", "'-var=a.b'"),
    ],
)
def test_an_added_flag_is_quoted_for_its_shell(tmp_path, dialect, flag, written):
    adds = rule("shell", program="terraform", args=["plan"], add=[flag])
    assert answer(tmp_path, adds, "terraform plan", dialect)["shell"] == f"terraform plan {written}"


def test_a_command_that_needs_no_change_is_left_alone(tmp_path):
    assert answer(tmp_path, IGNORE_SCRIPTS, "npm ci --ignore-scripts") == {"decision": "allow"}


@pytest.mark.parametrize("line", ["sh -c 'npm ci'", "npm {ci,x}", "eval 'npm ci'"])
def test_a_command_that_cannot_be_edited_in_place_is_denied(tmp_path, line):
    given = answer(tmp_path, IGNORE_SCRIPTS, line)
    assert given["decision"] == "deny" and "shell" not in given
