"""Each kind of rule, through the gate. Commands are judged and never run."""

import time

import pytest

from tests.support.policy import ScratchDevice, release, repository, rule


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path)


def denies(device, command, **own):
    return device.shell(command, **own)["permission"] == "deny"


@pytest.mark.parametrize(
    ("fields", "matching", "passing"),
    [
        (
            {"program": "tool", "flags": "-f"},
            ["/usr/bin/tool -rf", "sudo -u x tool >log -f"],
            ["tool --from", "echo tool -f", "tool -- -f"],
        ),
        (
            {"program": "tool", "args": ["a", "c*"]},
            ["tool a b cd", "v=a; tool $v c"],
            ["tool c a", "tool a; c"],
        ),
        (
            {"program": "tool", "flags": "--env=prod*"},
            ["tool --env=prod1", "tool --env prod"],
            ["tool --env=dev prod"],
        ),
        ({"program": "tool", "all_flags": ["-r", "-f"]}, ["tool -r -f", "tool -fr"], ["tool -r"]),
        (
            {"program": "tool", "env": "CI=0"},
            ["CI=0 tool", "export CI=0; tool"],
            ["CI=1 tool", "CI=0 x; tool"],
        ),
        (
            {"program": "tool", "unless": [{"flags": "-n"}]},
            ["tool -n; tool"],
            ["tool -n && tool -n"],
        ),
        (
            {"program": "tool"},
            ["tool 'unclosed", "find . -exec tool {} +"],
            ["other 'unclosed", "# tool"],
        ),
    ],
)
def test_shell(device, fields, matching, passing):
    device.enforce(rule("shell", **fields))
    assert [command for command in (*matching, *passing) if denies(device, command)] == matching


def test_one_file_rule_covers_every_way_to_a_file(device):
    device.enforce(rule("file", paths="**/*.pem", unless=[{"paths": "**/testdata/**"}]))
    key = device.workspace / "site.pem"
    key.write_text("")
    (device.workspace / "innocent").symlink_to(key)
    answers = [
        device.tool(name, file_path=str(key), content="")
        for name in ("Read", "Write", "Delete", "Grep")
    ]
    answers.append(device.ask("beforeTabFileRead", file_path=str(key), content=""))
    assert {answer["permission"] for answer in answers} == {"deny"}
    commands = [
        "cat site.pem",
        "cp site.pem /tmp/x",
        "echo >site.pem",
        "echo | tee site.pem",
        "cat innocent",
        "sed -i s/a/b/ site.pem",
        "rm ~/shop/site.pem",
        "cat testdata/a.pem testdata/../site.pem",
    ]
    assert [command for command in commands if not denies(device, command)] == []
    assert not any(
        denies(device, command) for command in ("cat testdata/a.pem", "echo site.pem", "ls")
    )


@pytest.mark.parametrize(("os", "folds"), [("linux", False), ("macos", True), ("windows", True)])
def test_letter_case_in_paths_is_the_systems(tmp_path, os, folds):
    device = ScratchDevice(tmp_path, os).enforce(rule("file", paths="secret.txt"))
    assert (device.tool("Read", file_path="SECRET.txt")["permission"] == "deny") == folds


def test_a_push_is_judged_by_where_its_remote_leads(device):
    device.enforce(rule("network", via="git-push", unless=[{"hosts": "git.example.com"}]))
    repository(
        device.workspace, origin="git@git.example.com:a/b.git", fork="https://git.example.net/a/b"
    )
    assert not denies(device, "git push origin main")
    for command in (
        "git push fork",
        "git push $WHERE",
        "git remote add x git@example.net:a && git push x",
    ):
        assert denies(device, command)


def test_the_right_root_decides_and_no_root_is_no_trouble(device):
    device.enforce(release(rule("file", paths="*"), repos=["git.example.com/w1"]))
    roots = [
        str(repository(device.home / name, origin=f"git@git.example.com:{name}.git"))
        for name in ("w1", "w10")
    ]
    for root, expected in zip(roots, ("deny", "allow"), strict=True):
        answer = device.ask(
            "beforeReadFile", file_path=f"{root}/a", content="", workspace_roots=roots
        )
        assert answer["permission"] == expected
    assert not denies(device, "ls", workspace_roots=[])


def test_a_lower_layer_tightens_and_rewritten_input_is_judged_again(device):
    upper = release(rule("shell", program="tool", add=["--safe"], unless=[{"flags": "--safe"}]))
    device.enforce(upper)
    assert (
        device.tool("Shell", command="ls && tool x")["updated_input"]["command"].count("--safe")
        == 1
    )
    device.enforce(upper, release(rule("shell", flags="--safe"), name="mine", layer="user"))
    assert device.tool("Shell", command="tool x")["permission"] == "deny"


def test_an_exemption_ends_with_no_server(device):
    for seconds, denied in ((60, False), (-1, True)):
        lifted = {
            "id": "1",
            "rule": "base/rule",
            "device": "this",
            "expires": int(time.time()) + seconds,
        }
        assert (
            denies(device.enforce(rule("shell", program="tool"), exemptions=[lifted]), "tool")
            == denied
        )


def test_context_is_chosen_cleaned_and_cannot_loop(device):
    entries = [
        {"at": "prompt", "when": "(?i)migration", "text": "Reversible\x1b\x07."},
        {"at": "read", "paths": ["db/**"], "text": "Schema."},
        {"at": "subagent", "types": ["generalPurpose"], "text": "Careful."},
        {"at": "stop", "text": "Run the tests."},
    ]
    device.enforce(
        release(context=[{"id": f"base/{n}"} | entry for n, entry in enumerate(entries)])
    )
    answers = [
        device.ask("beforeSubmitPrompt", prompt="a MIGRATION"),
        device.ask("beforeSubmitPrompt", prompt="other"),
        device.tool("Read", file_path="db/a.sql"),
        device.tool("Shell", command="cd db && cat a.sql"),
        device.tool("Read", file_path="a.sql"),
        device.ask("subagentStart", subagent_type="general-purpose"),
    ]
    given = [answer.get("additional_context") for answer in answers]
    assert given == ["Reversible.", None, "Schema.", "Schema.", None, "Careful."]
    stops = [
        device.ask("stop", status="completed", loop_count=n).get("followup_message") for n in (0, 1)
    ]
    assert stops == ["Run the tests.", None]
