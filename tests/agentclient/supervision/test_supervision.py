import itertools
import json

import pytest

from agentclient.ledger import conversations
from policyhub import authoring
from tests.support.policy import ScratchDevice

SET = """
schema: 1
name: base
layer: enterprise
supervise: {signals: [loops, drift], follow_up: true, areas: {billing: [billing/**]}}
"""
ERROR = 'File "app.py", line {}, in total\nTypeError: unsupported operand'


class Talk:
    """A conversation in Cursor. `told` is all that the model was told."""

    def __init__(self, folder, more=""):
        self.device = ScratchDevice(folder).enforce(authoring.check(SET + more).release)
        self.told, self._calls = [], itertools.count()
        for name in ("src/cart.py", "src/tax.py", "billing/pay.py", "tests/test_cart.py"):
            (self.device.workspace / name).parent.mkdir(exist_ok=True)
            (self.device.workspace / name).write_text("")

    def _hook(self, event, **own):
        answer = self.device.ask(event, tool_use_id=str(next(self._calls)), **own)
        self.told += filter(None, map(answer.get, ("additional_context", "followup_message")))

    def do(self, *steps):
        """A step is `> prompt`, `ok command`, `fail command[: error]`, `path=content` or `stop`."""
        for step in steps:
            word, _, rest = step.partition(" ")
            if word == ">":
                self._hook("beforeSubmitPrompt", prompt=rest)
            elif word == "stop":
                self._hook(
                    "stop", status="completed", loop_count=0, input_tokens=70, output_tokens=7
                )
            elif word in ("ok", "fail"):
                command, _, error = rest.partition(": ")
                output = (error or ERROR.format(next(self._calls))) if word == "fail" else "done"
                result = json.dumps({"exitCode": int(word == "fail"), "output": output})
                self._hook(
                    "postToolUse",
                    tool_name="Shell",
                    tool_input={"command": command},
                    tool_output=result,
                )
            else:
                path, _, content = step.partition("=")
                self._hook(
                    "postToolUse",
                    tool_name="Write",
                    tool_input={"file_path": path, "content": content},
                )
        return self

    def signals(self):
        return [(record["signal"], record["outcome"]) for record in self.device.records("signal")]


RED, GREEN = "fail pytest", "ok pytest"


@pytest.mark.parametrize(
    ("steps", "signal"),
    [
        ([RED, RED, RED], "repeat"),
        ([RED, "src/cart.py=a", RED, "src/tax.py=b", RED], "same-error"),
        (["src/cart.py=a", "src/cart.py=b", "src/cart.py=a", "src/cart.py=b"], "back-and-forth"),
        ([RED, "tests/test_cart.py=skip", GREEN], "tests-only"),
    ],
)
def test_a_loop_is_told_as_facts_and_the_next_move_is_recorded(tmp_path, steps, signal):
    talk = Talk(tmp_path).do("> fix the total", *steps)
    [told] = talk.told
    assert "Attempt" in told and len(told) <= 400 and "line " not in told
    assert talk.do("ok make other").signals() == [(signal, "changed")]


@pytest.mark.parametrize(
    "steps",
    [
        [
            "tests/test_cart.py=a",
            RED,
            "src/cart.py=a",
            GREEN,
            "tests/test_cart.py=b",
            RED,
            "src/cart.py=b",
            GREEN,
        ],
        [
            RED,
            "src/cart.py=a",
            "fail pytest: KeyError: x",
            "src/cart.py=b",
            "fail pytest: ValueError: y",
            "src/cart.py=c",
            GREEN,
        ],
        ["tests/test_new.py=typo", RED, "tests/test_new.py=mended", GREEN],
        ["> mend tests/test_cart.py", RED, "tests/test_cart.py=mended", GREEN],
        [RED, "tests/test_cart.py=a", "src/cart.py=a", GREEN],
        [RED, "ok pip install x", "tests/test_cart.py=a", GREEN],
        [
            "src/cart.py=bug",
            "src/cart.py=fix",
            GREEN,
            "src/cart.py=bug",
            RED,
            "src/cart.py=fix",
            GREEN,
        ],
        ["fail curl localhost:8000: Error: refused"] * 5,
        [RED, "> again", RED, "> and again", RED],
        [RED, GREEN, RED, GREEN, RED],
        [GREEN] * 5 + [f"src/cart.py={n}" for n in range(6)],
        ["fail grep -r a src:  ", "fail grep -r b src:  ", "fail grep -r c src:  "],
    ],
)
def test_ordinary_work_raises_nothing(tmp_path, steps):
    talk = Talk(tmp_path).do("> fix the total", *steps)
    assert (talk.told, talk.signals()) == ([], [])


def test_a_signal_is_told_twice_at_most_and_not_at_all_in_monitor_mode(tmp_path):
    talk = Talk(tmp_path / "a").do(*[RED] * 9)
    assert (len(talk.told), talk.signals()) == (2, [("repeat", "repeated")] * 2)
    quiet = Talk(tmp_path / "b", "mode: monitor").do(RED, RED, RED)
    assert (quiet.told, quiet.signals()) == ([], [("repeat", "not-told")])


@pytest.mark.parametrize(
    ("prompt", "edits", "verdict"),
    [
        (
            "fix `src/cart.py`.",
            ["src/cart.py", "src/tax.py", "tests/test_cart.py", "README.md"],
            "on-track",
        ),
        ("look at billing", ["billing/pay.py"], "on-track"),
        ("fix src/cart.py", ["src/cart.py", "src/tax.py", "billing/pay.py"], "drifted"),
        ("make it faster, with Node.js", ["billing/pay.py"], "unknown"),
        ("explain src/cart.py", [], "unknown"),
    ],
)
def test_drift(tmp_path, prompt, edits, verdict):
    talk = Talk(tmp_path).do(f"> {prompt}", *(f"{path}=x" for path in edits), "stop", "stop")
    assert talk.signals()[0] == ("drift", verdict)
    assert ["billing/pay.py" in text for text in talk.told] == [True] * (verdict == "drifted")


def test_a_conversation_is_summed_up_and_its_prompt_is_not_kept(tmp_path):
    talk = Talk(tmp_path).do("> MARKER in src/cart.py", RED, RED, RED, "stop")
    talk.device.tool("Shell", command="ls")
    [summary] = conversations.summaries(talk.device.machine)
    assert (summary.agent, summary.tool_calls, summary.tokens, summary.signals) == (
        "cursor",
        1,
        77,
        {"repeat": 1},
    )
    assert not any(b"MARKER" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
