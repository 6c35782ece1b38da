import base64
import builtins
import json
import os
import time

import pytest

from agentclient import files
from agentclient.engine import pause
from agentclient.ledger import spool
from tests.support.history import Worked
from tests.support.policy import repository, rule

PUSH = rule("shell", program="git", args=["push"])


@pytest.fixture
def device(tmp_path):
    made = Worked(tmp_path).enforce()
    repository(made.workspace, origin="git@git.example.com:acme/shop.git")
    return made


def test_an_action_counts_once_however_many_hooks_it_fired(device):
    for call in "ab":
        tool = {"tool_name": "Shell", "tool_input": {"command": "git push"}, "tool_use_id": call}
        device.ask("preToolUse", **tool)
        device.shell("git push", tool_use_id=call)
        device.ask("postToolUse", **tool)
    device.run("git push; git push", "git status")
    tally = device.tally(PUSH)
    assert (tally.actions, tally.rules[0].actions) == (4, 3)


def test_new_is_what_the_policy_of_the_time_let_pass(device):
    device.enforce(
        rule("shell", id="a", args=["denied"]),
        rule("shell", id="b", args=["asked"], action="ask"),
        rule("shell", id="c", args=["noted"], action="record"),
        rule("shell", id="d", program="git", args=["push", "changed"], add=["--dry-run"]),
    )
    device.run(*(f"git push {it}" for it in ("denied", "asked", "noted", "changed", "plain")))
    rewrite = rule("shell", id="r", program="git", args=["push"], add=["--dry-run"])
    assert [(it.actions, it.new) for it in device.tally(PUSH).rules] == [(5, 3)]
    assert [(it.actions, it.new) for it in device.tally(rewrite).rules] == [(5, 2)]


def test_a_rewritten_command_is_judged_as_the_agent_wrote_it(device):
    device.enforce(rule("shell", program="git", args=["push"], add=["--dry-run"]))
    device.tool("Shell", command="git push")
    device.shell("git push --dry-run")
    assert device.counts(PUSH) == (1, 0)
    assert device.counts(rule("shell", flags="--dry-run")) == (0, 0)


def test_only_the_period_counts_and_the_reach_is_told(device):
    ages = iter([9.5, 2.5, 0.5])
    device.run("git push a", "git push b", "git push c")
    device.rewrite_records(lambda it: it | {"time": time.time() - next(ages) * 86_400})
    long, short = device.tally(PUSH), device.tally(PUSH, days=3)
    assert [(it.actions, it.days) for it in (long, short)] == [(3, 10), (2, 3)]
    assert short.rules[0].last - short.rules[0].first in range(2 * 86_400 - 1, 2 * 86_400 + 2)


def test_the_folder_dialect_repository_and_branch_are_those_of_the_time(device):
    device.run("git push").run("cat a.pem", cwd=str(device.workspace / "deploy"))
    device.run("Remove-Item -Recurse src", dialect="powershell")
    (device.workspace / ".git/HEAD").write_text("ref: refs/heads/topic\n")
    device.run("git push")
    (device.workspace / ".git/config").unlink()
    assert device.counts(rule("shell", when={"pushes_to": ["main"]})) == (1, 0)
    assert device.counts(rule("file", paths="deploy/*.pem")) == (1, 0)
    assert device.counts(rule("file", paths="src", access="delete")) == (1, 0)
    assert device.counts(rule("network", hosts="git.example.com")) == (2, 0)
    assert device.counts(PUSH, repos=["git.example.com/acme/*"]) == (2, 0)
    assert device.counts(PUSH, repos=["git.example.com/other/*"]) == (0, 0)


def test_a_repository_that_the_gate_never_saw_is_unknown(device):
    device.run("git -C ../other push")
    device.rewrite_records(lambda it: it | {"replay": it["replay"] | {"no_repository": []}})
    assert device.counts(rule("network", hosts="git.example.com")) == (0, 1)
    assert device.counts(rule("network", hosts="git.example.com", via="fetch")) == (0, 0)


def test_a_link_that_a_tool_followed_is_remembered(device):
    (device.home / "id").write_text("")
    (device.workspace / "innocent").symlink_to(device.home / "id")
    device.act(read="innocent")
    (device.workspace / "innocent").unlink()
    assert device.counts(rule("file", paths="~/id")) == (1, 0)


def test_every_other_kind_of_action_is_replayed(device):
    device.act(fetch="https://paste.example.net/a")
    device.act(mcp={"tool": "drop_table", "server": "db", "url": "https://db.example.com/mcp"})
    device.act(subagent="explorer")
    device.act(event="prompt", prompt="Hello", model="big-1", email="dev@example.org")
    device.run("npm install left-pad@1.3.0")
    for matching in (
        rule("network", hosts="*.example.net"),
        rule("mcp", urls="https://db.example.com/**", tools="drop_*"),
        rule("subagent", types="explorer"),
        rule("session", models="big-*", email_domains="example.org"),
        rule("package", names="left-pad", versions="1.3.0"),
        rule("tool", names="WebFetch"),
    ):
        assert device.counts(matching) == (1, 0), matching


def test_no_prompt_content_argument_or_remote_password_is_recorded(device):
    (device.workspace / ".git/config").write_text('[remote "a"]\nurl = https://u:SECRET@h.net/r\n')
    device.act(event="prompt", prompt="SECRET", email="SECRET@example.org")
    device.act(write="a.py", content="SECRET")
    device.act(mcp={"tool": "query", "server": "db", "arguments": {"sql": "SECRET"}})
    device.act(subagent="explorer", task="SECRET")
    assert len(device.records()) == 4 and "SECRET" not in json.dumps(device.records())


def test_a_rule_on_contents_is_unknown_for_just_the_actions_that_have_some(device):
    device.act(event="prompt", prompt="Hello")
    device.act(write="a.py", content="text")
    device.act(mcp={"tool": "query", "server": "db", "arguments": {"sql": "drop"}})
    device.act(mcp={"tool": "search", "server": "db"})
    device.run("echo text > b.py", "git status").act(read="a.py")
    assert device.counts(rule("text", regex="Hello", in_="prompt")) == (0, 1)
    assert device.counts(rule("text", regex="nowhere")) == (0, 3)
    assert device.counts(rule("mcp", tools="query", regex="drop")) == (0, 1)
    assert device.counts(rule("mcp", tools="query", unless=[{"regex": "select"}])) == (0, 1)


def test_a_condition_on_the_disk_is_unknown_under_a_matcher_and_under_an_exception(device):
    device.run("rm -rf src", "rm -rf dist", "ls")
    on_disk = {"deletes_unsaved_work": ["dist"]}
    assert device.counts(rule("shell", program="rm", when=on_disk)) == (0, 1)
    assert device.counts(rule("shell", program="rm", unless=[{"when": on_disk}])) == (1, 1)
    both = rule("shell", program="rm", when=on_disk, unless=[{"when": {"deletes_existing": ["*"]}}])
    assert device.counts(both) == (0, 1)


def test_a_glob_is_unknown_only_if_it_could_stand_for_the_rules_path(device):
    device.run("cat deploy/*", "cat *.py", "cat *.pem")
    assert device.counts(rule("file", paths="**/site.pem")) == (0, 2)
    assert device.counts(rule("file", paths="**/.env")) == (0, 0)


def test_no_script_or_other_file_is_opened(device, monkeypatch):
    (device.workspace / "deploy.sh").write_text("git push\n")
    device.run("bash deploy.sh", "git status")
    opened = []
    for module, name in ((os, "open"), (os, "stat"), (os, "scandir"), (builtins, "open")):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda at, *a, real=real, **k: opened.append(str(at)) or real(at, *a, **k)
        )
    assert device.counts(PUSH) == (0, 1)
    assert opened and not [path for path in opened if path.startswith(str(device.home))]


def test_what_the_gate_could_not_record_whole_is_unknown(device):
    device.run("git status " + "a " * 10_000 + "; git push")
    assert device.counts(PUSH) == (0, 1)
    assert device.counts(rule("mcp", tools="*")) == (0, 0)
    device.act(shell=5)
    pause.start(device.machine, int(time.time()) + 60, "A fault")
    device.run("git push")
    assert device.counts(PUSH) == (0, 3)


TEXT = "A line of the file's CONTENTS\n" * 300


@pytest.mark.parametrize(
    "line",
    [
        f"cat > notes.txt <<'EOF'\n{TEXT}EOF\ngit push",
        f"cat <<-END | tee a\n$HOME {TEXT}\tEND\ncat <<A >b\n{TEXT}A\ngit push",
        f"git commit -m \"$(cat <<'EOF'\n{TEXT}EOF\n)\" && git push",
        f'echo "{TEXT}" > notes.txt; git push',
        "git add " + "src/file.py " * 500 + "&& git push",
    ],
    ids=range(5),
)
def test_a_long_command_is_recorded_without_its_long_texts(device, line):
    [record] = device.run(line).records()
    assert record["subject"].endswith(spool.CUT) and "CONTENTS" not in json.dumps(record["replay"])
    assert device.counts(PUSH) == (1, 0)
    assert device.counts(rule("package", names="left-pad")) == (0, 0)


def test_a_long_text_that_cannot_be_taken_out_is_not_recorded(device):
    [record] = device.run(f'echo "{TEXT} \\"quoted\\"" > notes.txt').records()
    assert "command" not in record["replay"]


def test_a_long_text_that_does_something_is_not_taken_for_nothing(device):
    device.run("bash <<'EOF'\n" + "ls\n" * 2_000 + "git push\nEOF")
    assert device.counts(PUSH) == (0, 1)
    device.run("psql <<'EOF'\n" + "select 1;\n" * 500 + "drop table a;\nEOF")
    assert device.counts(rule("shell", program="psql", when={"statements": ["drop"]})) == (0, 2)


def test_the_records_of_an_earlier_client_count_as_far_as_they_go(device):
    device.run("git push", "cat a.pem", "./deploy.sh", "npm test")
    device.act(read="b.pem")
    device.act(mcp={"tool": "query", "server": "db"})
    device.act(event="prompt", prompt="Hello", model="big")
    device.as_before_questions()
    assert device.counts(PUSH) == (1, 1)
    assert device.counts(rule("file", paths="*.pem")) == (2, 1)
    assert device.counts(rule("mcp", tools="query")) == (0, 1)
    assert device.counts(rule("session", models="big")) == (0, 1)
    assert device.counts(rule("shell", when={"pushes_to": ["main"]})) == (0, 2)
    assert device.counts(PUSH, repos=["git.example.com/acme/*"]) == (0, 2)


@pytest.mark.parametrize(
    ("line", "guess"),
    [
        ("deploy --password {}", lambda it: rule("shell", flags=f"--password={it}*")),
        ("deploy --password {}", lambda it: rule("shell", args=[f"{it}*"])),
        ("DB_PASS={} deploy", lambda it: rule("shell", env=f"DB_PASS={it}*")),
        ("KEY={}; deploy $KEY", lambda it: rule("shell", args=[f"*{it}*"])),
        ("KEY={}; cat $KEY", lambda it: rule("file", paths=f"{it}*")),
        ("KEY={}; curl $KEY.example.net", lambda it: rule("network", hosts=f"{it}*")),
        ("echo {} | docker login --password-stdin", lambda it: rule("shell", args=[f"{it}*"])),
        ("echo {} > notes.txt", lambda it: rule("shell", program="echo", args=[f"{it}*"])),
        ("echo {} > a", lambda it: rule("shell", program="echo", unless=[{"args": [f"{it}*"]}])),
    ],
)
def test_a_right_guess_at_a_secret_counts_as_a_wrong_one_does(device, line, guess):
    device.run(line.format("hunter2"))
    assert device.counts(guess("hun")) == device.counts(guess("qqq"))


def test_a_rule_that_names_what_is_masked_is_unknown_and_not_zero(device):
    host = "0123456789abcdef0123.example.net"
    device.run(f"curl https://{host}/a", "curl https://example.net/")
    assert device.counts(rule("network", hosts=host)) == (0, 1)
    assert device.counts(rule("network", hosts="*.example.net")) == (1, 0)
    assert device.counts(rule("network", via="download", unless=[{"hosts": host}])) == (1, 1)


def test_the_server_of_a_call_that_cursors_first_hook_denied_is_unknown(device):
    device.enforce(rule("mcp", tools="drop"))
    device.tool("MCP:drop")
    device.tool("MCP:query")
    device.ask("beforeMCPExecution", tool_name="query", tool_input={}, mcp_server_name="db")
    assert device.counts(rule("mcp", servers="db")) == (1, 1)


def test_a_server_that_the_agent_only_names_is_looked_up_when_it_is_called(device):
    file = device.workspace / ".mcp.json"
    file.write_text(json.dumps({"mcpServers": {"db": {"url": "https://db.example.com/mcp"}}}))
    call = {"hook_event_name": "PreToolUse", "tool_name": "mcp__db__query", "tool_input": {}}
    device.send(json.dumps(call | {"cwd": str(device.workspace)}).encode(), agent="claude")
    file.unlink()
    assert device.counts(rule("mcp", urls="https://db.example.com/**")) == (1, 0)


def test_a_key_in_a_url_leaves_its_host_alone(device):
    device.run(f"curl http://10.0.0.5/{'0123456789abcdef' * 2}.bin")
    assert device.counts(rule("network", hosts="10.0.0.5")) == (1, 0)


ENCODED = base64.b64encode("git push --force origin main".encode("utf-16-le")).decode()


@pytest.mark.parametrize(
    ("line", "doubted", "unconcerned"),
    [
        (f"pwsh -EncodedCommand {ENCODED}", PUSH, rule("mcp", tools="*")),
        ("KEY=/etc/site.pem; cat $KEY", rule("file", paths="*.pem"), rule("network", hosts="*")),
        ("AUTH=example.net; curl $AUTH", rule("network", hosts="example.net"), PUSH),
        ("npm i --auth left-pad", rule("package", names="left-pad"), rule("file", paths="*.pem")),
        (
            "aws get --secret-id prod/db",
            rule("shell", args=["prod/*"]),
            rule("shell", args=["a", "b"]),
        ),
        (
            "aws get --secret-id dev/db",
            rule("shell", program="aws", unless=[{"args": ["dev/*"]}]),
            PUSH,
        ),
        ("a --token=b", rule("shell", flags="--token=b"), rule("shell", flags="--other=b")),
        ("AUTH_MODE=none a", rule("shell", env="AUTH_*=none"), rule("shell", env="MODE=none")),
        ("git clone https://u:p@h.net/a", rule("shell", args=["*u:p*"]), PUSH),
    ],
)
def test_what_a_mask_may_have_hidden_from_a_rule_is_unknown(device, line, doubted, unconcerned):
    device.run(line)
    assert (device.counts(doubted), device.counts(unconcerned)) == ((0, 1), (0, 0))


@pytest.mark.parametrize("line", ["cd vendor/lib && git push", "git -C vendor/lib push"])
def test_a_repository_inside_the_workspaces_is_its_own(device, line):
    repository(device.workspace / "vendor/lib", origin="git@inner.example.net:a/lib.git")
    device.run(line)
    assert device.counts(rule("network", hosts="inner.example.net")) == (1, 0)
    assert device.counts(rule("network", hosts="git.example.com")) == (0, 0)


def test_a_damaged_record_spoils_no_other(device):
    device.run("git push a", "git push b")
    device.rewrite_records(lambda it: it | {"replay": {"cwd": 5}} if "a" in it["subject"] else it)
    assert device.counts(PUSH) == (1, 1)


def test_a_repository_that_the_gate_may_not_read_is_unknown(device, monkeypatch):
    def refuse(path, *_, **__):
        if "/.git/" in path:
            raise PermissionError(path)
        return read(path, *_, **__)

    read = files.read
    monkeypatch.setattr(files, "read", refuse)
    assert device.run("git push").counts(PUSH, repos=["git.example.com/other/*"]) == (0, 1)
