"""An ask where the agent cannot ask: the denial, `policyhub-agent allow`, and the pass."""

import json
import os
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click import testing

from agentclient.gate.gate import Gate, HookRequest
from agentclient.install.uninstall import uninstall
from agentclient.ledger import intake, passes, spool
from agentclient.machine import Machine
from policyhub import authoring
from tests.support.allowing import allow_in_terminal, reference_in
from tests.support.calls import chained
from tests.support.policy import ScratchDevice, rule
from tests.support.quick_laptop import QuickLaptop
from tests.support.workers import warm

PUSH = rule("shell", id="push", program="git", args=["push"], action="ask")
NOTES = rule("file", id="notes", paths="**/notes.txt", action="ask")
PATCH = "*** Begin Patch\n*** Update File: notes.txt\n-a\n+b\n*** Add File: c\n+d\n*** End Patch\n"


class Desk(ScratchDevice):
    def __init__(self, root, os="linux"):
        super().__init__(root, os)
        self.laptop = QuickLaptop(root, os)

    def call(self, tool="Bash", given=None, **own):
        """Codex's payload, by default in a new conversation."""
        ids = {"session_id": str(uuid.uuid4()), "tool_use_id": str(uuid.uuid4())}
        usual = {"hook_event_name": "PreToolUse", "cwd": str(self.workspace), "tool_name": tool}
        return json.dumps(usual | ids | {"tool_input": given} | own).encode()

    def codex(self, command="git push", tool="Bash", **own):
        return self.send(self.call(tool, {"command": command}, **own), agent="codex")

    def allow(self, denial, answer="y"):
        """Run `allow` here, for a denial or a reference. Returns what it printed."""
        reference = reference_in(denial) or denial
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(testing._NamedTextIOWrapper, "isatty", lambda _: True)
            done = self.laptop.agent("allow", reference, input=f"{answer}\n", check=False)
        assert (done.returncode == 0) == ("Allowed once." in done.stdout)
        return done.stdout + done.stderr

    def stored(self):
        folders = map(Path, (self.machine.asks_dir, self.machine.passes_dir))
        return [file for folder in folders for file in folder.glob("*")]

    def findings(self):
        intake.read_spools(self.machine, "00", with_subjects=True, flush=True)
        return [
            (it["verdict"], it.get("allowed_once", False))
            for it in chained(self.machine, "finding")
        ]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path).enforce(PUSH, NOTES)


def with_hook(event, entry, **more):
    written = {"schema": 1, "name": "hooks", "layer": "enterprise", "os": "linux"}
    hooks = {"hooks": {event: [{"id": "h", "agents": "all"} | entry]}}
    return authoring.check(json.dumps(written | hooks | more)).release


def test_a_yes_in_a_terminal_lets_the_action_pass_once(desk):
    denial = desk.codex()
    assert "Ask the user to run this in their own terminal" in str(denial)
    status, shown = allow_in_terminal(desk.laptop, reference_in(denial), "")
    assert (status, "Nothing was allowed" in shown) == (1, True)
    status, shown = allow_in_terminal(desk.laptop, reference_in(denial).upper())
    assert status == 0
    for part in ("| git push", f"Directory: {desk.workspace}", "base/push", "Use the pipeline."):
        assert part in shown
    assert "allowed " + reference_in(denial) + " already" in desk.allow(denial)
    assert desk.codex() == {}
    assert "has been used" in desk.allow(denial)
    assert "it passed once at" in desk.laptop.agent("explain", reference_in(denial)).stdout
    assert reference_in(desk.codex())
    assert desk.findings() == [("deny", False), ("ask", True), ("deny", False)]
    assert "allowed once by the developer" in desk.laptop.agent("log").stdout.splitlines()[1]


def test_it_needs_the_developers_own_terminal_and_has_no_yes(desk, monkeypatch):
    reference = reference_in(desk.codex())
    piped = desk.laptop.agent("allow", reference, input="y\n", check=False)
    assert "needs a terminal" in piped.stderr
    assert desk.laptop.agent("allow", reference, "--yes", check=False).returncode == 2
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    assert "started by Codex" in desk.allow(reference)
    assert desk.codex()


def test_a_deny_is_never_lifted(desk):
    desk.allow(desk.codex())
    desk.enforce(PUSH, rule("shell", id="git", program="git"))
    assert not reference_in(denial := desk.codex()) and denial
    reference = desk.records()[-1]["reference"]
    assert f"policyhub-agent request {reference}" in desk.allow(reference)
    assert "No denial has the reference ../\\x1b" in desk.allow("../\x1b")


def test_a_pass_is_for_one_text_directory_and_set_of_rules(desk):
    desk.allow(desk.codex())
    assert desk.codex("git push origin") and desk.codex(cwd=str(desk.home))
    for rules in ([PUSH, PUSH | {"id": "too"}], [PUSH | {"message": "Think."}]):
        assert reference_in(desk.enforce(*rules).codex())
    assert desk.enforce(PUSH).codex() == {}


def test_a_pass_is_for_the_text_of_every_followed_script(desk):
    (script := desk.workspace / "ship.sh").write_text("echo MARK\ngit push upstream\n")
    denial = desk.codex("sh ship.sh")
    assert f"It matched: git push upstream (in the script {script})" in str(denial)
    assert f"Runs the script {script}:\n  | echo MARK\n  | git push" in desk.allow(denial)
    script.write_text("echo other\ngit push upstream\n")
    assert reference_in(desk.codex("sh ship.sh")) not in (None, reference_in(denial))
    script.write_text("echo MARK\ngit push upstream\n")
    assert desk.codex("sh ship.sh") == {}
    assert "MARK" not in str(desk.records()) and "upstream" not in str(desk.records())


@pytest.mark.parametrize(
    ("agent", "tool", "given", "changes"),
    [
        ("codex", "apply_patch", {"command": PATCH}, [("+d", "+e"), ("-a", "-z")]),
        ("codex", "mcp__db__drop", {"table": "a", "hard": 1}, [('"a"', '"b"'), ("db__", "dc__")]),
        ("codex", "spawn_agent", {"message": "look"}, [("look", "leap")]),
        ("codex", "web_search", {"query": "look"}, [("look", "leap")]),
        ("gemini", "write_file", {"file_path": "notes.txt", "content": "b"}, [('"b"', '"c"')]),
        (
            "gemini",
            "replace",
            {"file_path": "notes.txt", "old_string": "was", "new_string": "is"},
            [('"was"', '"were"'), ('"is"', '"are"')],
        ),
    ],
)
def test_a_pass_is_for_the_whole_input_of_a_tool(desk, agent, tool, given, changes):
    others = [rule(kind, id=kind, action="ask") for kind in ("mcp", "subagent")]
    desk.enforce(NOTES, rule("tool", names="web_search", action="ask"), *others)

    def send(given, old="", new=""):
        event = "BeforeTool" if agent == "gemini" else "PreToolUse"
        payload = desk.call(tool, given, hook_event_name=event).decode().replace(old, new)
        return desk.send(payload.encode(), agent=agent)

    desk.allow(send(given))
    assert all(reference_in(send(given, *change)) for change in changes)
    assert send(dict(reversed(given.items()))) == {}
    assert send(given)


def test_a_pass_for_an_edit_is_not_for_another_or_for_overwriting(desk):
    def send(tool, **given):
        payload = desk.call(tool, {"file_path": "notes.txt"} | given, hook_event_name="BeforeTool")
        return desk.send(payload, agent="gemini")

    desk.allow(send("replace", old_string="a", new_string="a"))
    assert send("replace", old_string="notes.txt", new_string="a")
    assert "notes.txt, in place of all" in desk.allow(send("write_file", content="a"), "n")


def test_the_whole_action_is_shown_and_cannot_steer_the_terminal(desk):
    command = f"git push #\x1b[2K\r\u202e\u3164\nDirectory: /safe {'x' * 9000} END"
    shown = desk.allow(desk.codex(command), "n")
    assert "  | git push #\\x1b[2K\\r\\u202e\\u3164\n  | Directory: /safe x" in shown
    assert "x" * 9000 + " END" in shown and "Scroll up" in shown


@pytest.mark.parametrize(("wall", "uptime"), [(601, 0), (0, 601), (-60, 0), (30, -500)])
def test_a_pass_ends_after_ten_minutes_by_either_clock(desk, monkeypatch, wall, uptime):
    desk.allow(denial := desk.codex())
    now = time.time(), time.monotonic()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now[0] + wall)
        patch.setattr(time, "monotonic", lambda: now[1] + uptime)
        assert "has expired" in desk.allow(denial)
        assert desk.codex()
    monkeypatch.setattr(time, "time", lambda: now[0] + 590)
    assert desk.codex() == {}


@pytest.mark.parametrize("ids", [("1", "1"), ("", ""), ("1", ""), ("", "1")])
def test_a_pass_holds_across_all_of_cursors_hooks(desk, ids):
    path = str(desk.workspace / "notes.txt")
    (desk.workspace / "src").mkdir()

    def read(attempt):
        first, second = (it and f"{attempt}{it}" for it in ids)
        own = {"tool_name": "Read", "tool_input": {"file_path": path}, "cursor_version": "3"}
        before = desk.payload("preToolUse", **own, tool_use_id=first, cwd=f"{desk.workspace}/src")
        answers = [desk.send(before), desk.send(before, agent="claude")]
        if all(answer["permission"] == "allow" for answer in answers):
            attached = [{"file_path": "style.mdc"}]
            own = {"file_path": path, "tool_use_id": second, "attachments": attached}
            answers.append(desk.ask("beforeReadFile", **own))
        return answers

    desk.allow(read("a"))
    assert read("b") == [{"permission": "allow"}] * 3
    assert [answer["permission"] for answer in read("c")] == ["deny"] * 2
    assert desk.findings() == [("deny", False), ("ask", True), ("deny", False)]


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_edit_in_cursor_can_have_both_its_read_and_its_write_allowed(desk, has_ids):
    def edit(attempt):
        call = attempt * has_ids
        for tool, more in (("Read", {}), ("Write", {"content": "new"})):
            given = {"file_path": "notes.txt"} | more
            answer = desk.ask("preToolUse", tool_name=tool, tool_input=given, tool_use_id=call)
            if answer["permission"] == "deny":
                return answer
        return None

    assert "Reads" in desk.allow(edit("1")) and "Writes" in desk.allow(edit("2"))
    assert edit("3") is None and edit("4")


def test_with_no_ids_a_stopped_write_frees_no_pass_for_another_file(desk):
    def send(tool, path):
        return desk.ask("preToolUse", tool_name=tool, tool_input={"file_path": path})

    desk.allow(send("Read", "notes.txt"))
    assert not reference_in(send("Read", "notes.txt"))
    assert reference_in(send("Write", "old/notes.txt")) and reference_in(send("Read", "notes.txt"))


def let_time_pass(monkeypatch, seconds):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + seconds)


def test_a_repeated_call_id_does_not_repeat_the_pass(desk, monkeypatch):
    ids = {"session_id": "s", "tool_use_id": "call_0"}
    desk.allow(desk.codex(**ids))
    let_time_pass(monkeypatch, 60)
    assert desk.codex(**ids) == {} == desk.codex(**ids)  # as from an entry in two files
    let_time_pass(monkeypatch, 3)
    assert reference_in(desk.codex(**ids))


def test_a_patch_in_a_command_passes_both_of_codexs_hooks(desk, monkeypatch):
    line = f"apply_patch <<'END'\n{PATCH}END"
    desk.allow(desk.codex(line))
    assert desk.codex(PATCH, "apply_patch")
    assert desk.codex(line, session_id="s", tool_use_id="1") == {}
    let_time_pass(monkeypatch, 30)
    inner = {"session_id": "s", "parent_tool_use_id": "1"}
    assert desk.codex(PATCH.replace("+b", "+c"), "apply_patch", **inner)
    assert desk.codex(PATCH, "apply_patch", **inner) == {}


@pytest.mark.parametrize("own", [{}, {"tool_use_id": "", "session_id": "s"}], ids=["ids", "none"])
def test_of_parallel_calls_one_passes(desk, own):
    desk.allow(desk.codex())
    payloads = [desk.call(given={"command": "git push"}, **own) for _ in range(5)]
    with ThreadPoolExecutor(5) as pool:
        answers = [*pool.map(lambda it: desk.launch(it, "codex", "gate"), payloads)]
    assert answers.count({}) == 1


def test_a_late_worker_does_not_take_the_pass_from_its_launcher(desk):
    payload = desk.call(given={"command": "git push"}, tool_use_id="")
    desk.allow(desk.codex())
    request = HookRequest("codex", payload, time.monotonic())
    assert [Gate(desk.machine).answer(request).output for _ in range(2)] == [b"{}\n"] * 2
    patient = "from agentclient import worker_protocol; worker_protocol.MAX_SILENCE = 4"
    with warm(desk.machine) as pid:
        desk.allow(desk.launch(payload, "codex", "gate", prelude=patient))
        os.kill(worker := pid(), signal.SIGSTOP)
        assert desk.launch(payload, "codex", "gate") == {}
        os.kill(worker, signal.SIGCONT)
        assert reference_in(desk.launch(payload, "codex", "gate", prelude=patient))


def test_an_allowed_command_is_still_rewritten(desk):
    desk.enforce(PUSH, rule("shell", id="atomic", program="git", add=["--atomic"]))
    assert "changes the command to: git --atomic push" in desk.allow(desk.codex())
    assert desk.codex()["hookSpecificOutput"]["updatedInput"] == {"command": "git --atomic push"}


@pytest.mark.parametrize("system", ["linux", "macos", "windows"])
def test_a_generic_caller_that_cannot_ask(tmp_path, system):
    desk = Desk(tmp_path, system).enforce(PUSH)

    def send(*can):
        payload = {"event": "before", "shell": "git push", "cwd": "/work", "can": can}
        return desk.send(json.dumps(payload).encode(), agent="generic")

    assert send("ask")["decision"] == "ask" and not desk.stored()
    assert "itself asks you" in desk.allow(desk.records()[-1]["reference"])
    desk.allow(send())
    assert [send()["decision"] for _ in range(2)] == ["allow", "deny"]


def test_claude_code_cannot_ask_in_its_dont_ask_mode(desk):
    def send(mode):
        payload = desk.call(given={"command": "git push"}, permission_mode=mode)
        return desk.send(payload, agent="claude")

    assert send("default")["hookSpecificOutput"]["permissionDecision"] == "ask"
    desk.allow(send("dontAsk"))
    assert send("dontAsk") == {} and send("dontAsk")


def test_claude_codes_ask_can_be_allowed_where_it_runs_unattended(desk):
    def send(*entrypoints):
        lines = (json.dumps({"entrypoint": it}, separators=(",", ":")) for it in entrypoints)
        (transcript := desk.home / "transcript").write_text("\n".join(lines))
        payload = desk.call(given={"command": "git push"}, transcript_path=str(transcript))
        return desk.send(payload, agent="claude")

    assert not reference_in(send("sdk-cli", "cli"))
    asked = send("cli", "sdk-cli")
    assert asked["hookSpecificOutput"]["permissionDecision"] == "ask"
    desk.allow(asked)
    assert send("sdk-cli") == {} and send("sdk-cli")


@pytest.mark.parametrize(
    ("entry", "more"),
    [
        ({"run": ["false"], "on_failure": "ask"}, {}),
        ({"script": "a.sh"}, {"scripts": {"a.sh": """echo '{"permission": "ask"}'"""}}),
    ],
)
def test_one_yes_answers_the_gate_and_a_signed_hook(desk, entry, more):
    desk.enforce(PUSH, with_hook("beforeShellExecution", entry, **more))

    def both():
        payload = desk.call(given={"command": "git push"})
        return [desk.send(payload, agent="codex", hook=hook) for hook in ("", "hooks/h")]

    shown = desk.allow(both()[1])
    assert "base/push" in shown and "hooks/h" in shown
    assert both() == [{}, {}]
    assert all(map(reference_in, both()))
    assert desk.findings() == [("deny", False), ("ask", True), ("deny", False)]


def test_an_ask_is_not_allowed_beside_a_signed_hooks_deny(desk):
    desk.enforce(PUSH, with_hook("beforeShellExecution", {"run": ["false"], "on_failure": "deny"}))
    payload = desk.call(given={"command": "git push"})
    asked, denied = (desk.send(payload, agent="codex", hook=hook) for hook in ("", "hooks/h"))
    assert not reference_in(denied)
    assert "is a denial by hooks/h, and `allow` lifts only asks" in desk.allow(asked)


def test_a_prompt_can_be_allowed_and_stays_out_of_the_records(desk):
    desk.enforce(rule("text", in_="prompt", regex="MARK", action="ask"))
    denial = desk.ask("beforeSubmitPrompt", prompt="use MARK")
    assert "run this in your own terminal" in denial["user_message"]
    assert "| use MARK" in (shown := desk.allow(denial)) and "Send the same prompt again" in shown
    assert not any("MARK" in file.read_text() for file in desk.stored())
    prompts = ("use MARK too", "use MARK", "use MARK")
    sent = [desk.ask("beforeSubmitPrompt", prompt=it)["continue"] for it in prompts]
    assert sent == [False, True, False] and "MARK" not in str(desk.records())


@pytest.mark.parametrize(
    ("part", "own", "advice"),
    [
        (rule("text", in_="prompt", regex="x"), {}, "Edit it, and send it again."),
        (rule("session", models="big"), {"model": "big"}, "Switch to a model or an account"),
        (rule("file", paths="*.pem"), {"attachments": [{"file_path": "a.pem"}]}, "Remove that"),
        (rule("session", models="big"), {"prompt": None}, "could not check your prompt"),
        (rule("session", models="big", action="ask"), {"model": "big"}, "your own terminal"),
        (with_hook("beforeSubmitPrompt", {"run": ["false"], "on_failure": "deny"}), {}, "failed"),
    ],
)
def test_the_denial_of_a_prompt_speaks_to_the_person(desk, part, own, advice):
    payload = desk.payload("beforeSubmitPrompt", **{"prompt": "x"} | own)
    said = desk.enforce(part).send(payload, hook="hooks/h" * ("hooks" in part))["user_message"]
    assert advice in said and "was not sent" in said
    assert not any(words in said for words in ("the user", "work around", "approach", "steps"))


def test_the_store_is_private_bounded_and_cleaned(desk):
    first = desk.codex()
    for number in (*range(passes.MAX_WAITING + 2), 0, 0):
        last = desk.codex(f"git push {number}", session_id="s")
    assert passes.MAX_WAITING - 1 <= len(desk.stored()) <= passes.MAX_WAITING
    assert {file.stat().st_mode & 0o777 for file in desk.stored()} == {0o600}
    assert "has expired" in desk.allow(first) and "Allowed once" in desk.allow(last)
    for file in desk.stored():
        os.utime(file, (0, time.time() - passes.KEPT_SECONDS))
    desk.findings()
    assert desk.stored() == []


def test_an_action_that_cannot_be_kept_says_so_and_stays_denied(desk):
    huge = desk.codex(PATCH.replace("+b", "+" + "b" * passes.MAX_BYTES), "apply_patch")
    assert "larger than the limit of 4 MB" in str(huge) and not reference_in(huge)
    Path(desk.machine.asks_dir).write_text("")
    denial = desk.enforce(PUSH, on_error="allow").codex()
    assert "asks cannot be written" in str(denial) and not reference_in(denial)


@pytest.mark.parametrize("suffix", [".uses", ".pass"])
@pytest.mark.parametrize("text", [None, "", "{\n", "[]\n"])
def test_a_spoilt_pass_lifts_nothing(desk, suffix, text):
    desk.allow(desk.codex())
    [file] = (it for it in desk.stored() if it.suffix == suffix)
    file.unlink() if text is None else file.write_text(text)
    assert reference_in(desk.codex())


@pytest.mark.parametrize("spoilt", ['"parts":[[1,2],', '"parts":[[],', '"other":[', "]"])
def test_a_spoilt_question_is_not_put(desk, spoilt):
    denial = desk.codex()
    [file] = desk.stored()
    file.write_text(file.read_text().replace('"parts":[', spoilt))
    assert "Have the agent try again" in desk.allow(denial)


def test_two_actions_with_one_reference_are_refused(desk):
    reference, other = reference_in(desk.codex()), reference_in(desk.codex("git push -f"))
    [file] = (it for it in desk.stored() if other in it.name)
    file.rename(str(file).replace(other, reference))
    assert "stands for several actions" in desk.allow(reference)


def test_another_users_question_and_pass_are_not_mine(desk, monkeypatch):
    desk.allow(desk.codex())
    waiting = desk.codex("git push -f")
    for file in desk.stored():
        file.rename(file.with_name(file.name.replace(spool.user_label(), "4242", 1)))
    assert "belongs to another account" in desk.allow(waiting)
    assert desk.codex()
    # A file's name proves nothing, since anyone can choose it.
    monkeypatch.setattr(spool, "user_label", lambda: "4242")
    assert passes.granted(desk.machine) == [] == passes.waiting(desk.machine)


def test_an_install_in_a_home_has_its_own_store_which_uninstalling_deletes(tmp_path):
    desk = Desk(tmp_path)
    desk.machine = Machine(root=str(tmp_path), home=str(desk.home))
    desk.enforce(PUSH).allow(desk.codex())
    assert desk.codex() == {} and desk.codex() and desk.stored()
    uninstall(desk.machine)
    assert desk.stored() == []
