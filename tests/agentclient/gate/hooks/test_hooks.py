import pytest

from policyhub import authoring
from tests.support.policy import ScratchDevice

HEAD = "schema: 1\nname: base\nlayer: enterprise\n"


@pytest.fixture
def fire(tmp_path):
    device = ScratchDevice(tmp_path)

    def with_hook(event, entry, more="", **own):
        report = authoring.check(f"{HEAD}hooks: {{{event}: [{{id: h, {entry}}}]}}\n{more}")
        assert report.ok, report.errors
        return device.enforce(report.release).launch(
            device.payload(event, **own), "cursor", "hook", "base/h"
        )

    with_hook.device = device
    return with_hook


@pytest.mark.parametrize(
    ("body", "options", "permission", "failure"),
    [
        ("grep -q tool && exit 2", "", "deny", None),
        ("exit 1", "", "allow", "exit 1"),
        ("exit 1", ", failClosed: true", "deny", "exit 1"),
        ("echo not json", "", "allow", "invalid output"),
        ("sleep 30", ", timeout: 1", "allow", "timeout"),
    ],
)
def test_a_scripts_outcome_becomes_one_valid_answer(fire, body, options, permission, failure):
    script = f"scripts: {{a.sh: '{body}'}}"
    answer = fire(
        "beforeShellExecution", f"script: a.sh, os: linux{options}", script, command="tool"
    )
    assert answer["permission"] == permission
    outcomes = [
        record["outcome"] for record in fire.device.records("hook") if record["outcome"] != "ok"
    ]
    assert outcomes == ([failure] if failure else [])


def test_a_run_hook_gets_the_file_as_one_word_and_only_where_its_paths_match(fire):
    for name in ("-a $(b); c.ts", "other.py"):
        fire(
            "afterFileEdit", "run: [touch, '{file}.done'], paths: '*.ts'", file_path=name, edits=[]
        )
    assert [path.name for path in fire.device.workspace.iterdir()] == ["-a $(b); c.ts.done"]


def test_a_failing_scanner_denies_without_repeating_the_secret(fire):
    entry = "run: [sh, -c, 'echo hunter2; exit 1'], on_failure: deny, message: A secret is staged."
    answer = fire("beforeShellExecution", entry, command="git commit")
    assert answer["permission"] == "deny" and "A secret is staged." in answer["user_message"]
    assert "hunter2" not in str(answer)
    missing = fire("beforeShellExecution", "run: [no-such-program], on_failure: deny", command="x")
    assert missing["permission"] == "allow"


def test_a_hook_that_was_removed_has_no_objection(tmp_path):
    device = ScratchDevice(tmp_path).enforce()
    payload = device.payload("beforeShellExecution", command="x")
    assert device.launch(payload, "cursor", "hook", "base/gone") == {"permission": "allow"}
