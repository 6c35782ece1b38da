import getpass
import os
import random
import time
from pathlib import Path

import pytest

from agentclient.engine import store
from agentclient.ledger import chain, findings, history, intake, segments, spool
from tests.support.calls import chained, spool_call
from tests.support.policy import policy

KEY = "ab" * 32


def take(machine, *, with_subjects=False, flush=True):
    return intake.read_spools(machine, KEY, with_subjects=with_subjects, flush=flush)


def current_file(machine):
    return Path(machine.spool_dir, spool.user_label() + spool.SUFFIX)


def test_a_denial_becomes_one_finding_with_a_pseudonym_and_no_command(machine):
    spool_call(machine, workspaces=["/w"])
    taken = take(machine)
    take(machine)
    [finding] = chained(machine, "finding")
    assert finding["user"] == findings.pseudonym(KEY, getpass.getuser())
    assert (finding["rule"], finding["agent"]) == ("base/no-force", "cursor")
    assert taken.workspaces == [(str(os.geteuid()), "/w")]
    assert 0 <= time.time() - taken.last_called["cursor"] <= 3_700
    assert b"git push" not in Path(chain.path(machine)).read_bytes()


def test_the_hooks_of_one_action_count_once_even_across_rounds(machine):
    spool_call(machine, call_id="1")
    take(machine, flush=False)
    spool_call(machine, point="beforeShellExecution")
    spool_call(machine, point="beforeShellExecution")
    take(machine)
    assert len(chained(machine, "finding")) == len(history.decisions(machine)) == 1
    [counts] = chained(machine, "counts")
    assert (counts["actions"], counts["latency"]) == (1, {"25": 3})


def test_the_same_command_tried_again_counts_again(machine):
    for call_id in "12":
        spool_call(machine, call_id=call_id)
        spool_call(machine, point="beforeShellExecution")
    take(machine)
    assert len(chained(machine, "finding")) == len(history.decisions(machine)) == 2


def test_a_rule_that_only_the_second_hook_judges_is_still_a_finding(machine):
    spool_call(machine, rule=None, call_id="1")
    spool_call(machine, point="beforeMCPExecution")
    take(machine)
    assert len(chained(machine, "finding")) == 1
    assert [entry.verdict for entry in history.decisions(machine)] == ["deny"]


def test_an_action_has_one_finding_which_is_its_strictest(machine):
    mild = {"rule": "a/mild", "verdict": "deny", "enforced": False, "severity": "", "release": ""}
    spool_call(machine, matches=[mild], verdict="allow")
    spool_call(machine, rule="a/strict")
    spool_call(machine, matches=[mild], verdict="allow")
    take(machine)
    assert [finding["rule"] for finding in chained(machine, "finding")] == ["a/strict"]
    assert [match.rule for match in history.decisions(machine)[0].matches] == ["a/strict"]


def test_the_commands_level_adds_the_redacted_command_to_findings_alone(machine):
    spool_call(machine, "deploy --token hunter2 \udc80")
    spool_call(machine, "echo allowed", rule=None)
    spool_call(machine, "a prompt", type="prompt")
    take(machine, with_subjects=True)
    subjects = [event.get("subject") for event in chained(machine)]
    assert subjects == ["deploy --token [redacted] ?", None, None]


def test_signals_and_hook_failures_leave_without_their_content(machine):
    signal = {"kind": "signal", "agent": "codex", "signal": "repeat", "outcome": "changed"}
    spool.append(machine, signal | {"detail": "src/private.py", "conversation": "c1"})
    for outcome in ("ok", "exit 1"):
        spool.append(machine, {"kind": "hook", "hook": "a/b", "release": "ab", "outcome": outcome})
    take(machine)
    noticed, failure = chained(machine)
    assert noticed == signal | {"time": noticed["time"]}
    assert failure["outcome"] == "exit 1"


@pytest.mark.parametrize(
    "junk",
    [
        b'{"id": "half of a rec',
        b"\xff\xfe\0",
        b"[" * 100_000,
        b'{"id":"a","time":NaN,"kind":"call"}',
    ],
    ids=["torn", "binary", "deep", "nan"],
)
def test_an_unreadable_line_becomes_a_gap_and_blocks_nothing(machine, junk):
    spool_call(machine, "first")
    with current_file(machine).open("ab") as file:
        file.write(junk)
    spool_call(machine, "second")
    take(machine)
    assert len(chained(machine, "finding")) == 2
    assert [(gap["dropped"], gap["cause"]) for gap in chained(machine, "gap")] == [
        (1, "unreadable")
    ]


def test_links_and_pipes_in_the_spool_are_not_read(machine, tmp_path):
    spool_call(machine)
    elsewhere = current_file(machine).rename(tmp_path / "elsewhere")
    current_file(machine).symlink_to(elsewhere)
    os.link(elsewhere, Path(machine.spool_dir, "1.ndjson"))
    os.mkfifo(Path(machine.spool_dir, "2.ndjson"))
    take(machine)
    assert chained(machine) == []


def test_a_record_written_to_a_file_that_was_just_rotated_is_read(machine):
    spool_call(machine, "first")
    with current_file(machine).open("ab") as still_open:
        take(machine)
        spool.retire(str(current_file(machine)))
        take(machine)
        still_open.write(b'\n{"id":"a","time":1,"kind":"hook","outcome":"timeout"}\n')
    take(machine)
    assert len(chained(machine, "finding")) == len(chained(machine, "hook-failure")) == 1


def test_every_record_is_either_sent_or_counted_in_a_gap(machine, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 5_000)
    monkeypatch.setattr(spool, "USER_QUOTA", 25_000)
    for n in range(100):
        spool_call(machine, f"command {n}")
        if n == 20:
            take(machine)
    take(machine)
    [gap] = chained(machine, "gap")
    assert gap["cause"] == "spool-quota"
    assert len(chained(machine, "finding")) + gap["dropped"] == 100


def test_history_ends_after_two_weeks(machine):
    spool_call(machine)
    os.utime(current_file(machine), (0, time.time() - 15 * 86_400))
    take(machine)
    take(machine)
    assert os.listdir(machine.spool_dir) == []
    assert len(chained(machine, "finding")) == 1


@pytest.mark.parametrize("damage", ["deleted", "emptied", "overwritten", "cut", "pages"])
def test_a_damaged_ledger_starts_afresh_from_what_was_last_acknowledged(machine, damage):
    spool_call(machine, "sent", rule="a/sent")
    take(machine)
    with chain.reading(machine) as ledger:
        intake.checkpoint(machine, ledger)
        epoch = ledger.epoch
    spool_call(machine, "unsent", rule="a/unsent")
    take(machine)
    file = Path(chain.path(machine))
    data, noise = file.read_bytes(), random.Random(1).randbytes(20_000)
    file.unlink()
    if damage != "deleted":
        ruins = {"emptied": b"", "overwritten": noise, "cut": data[:5_000]}
        file.write_bytes(ruins.get(damage, data[:4_096] + noise))
    take(machine)
    assert [event["rule"] for event in chained(machine, "finding")] == ["a/unsent"]
    assert chained(machine, "gap")[0]["cause"] == "ledger-lost"
    with chain.reading(machine) as ledger:
        assert ledger.verify() and ledger.epoch != epoch


@pytest.mark.parametrize(("setting", "ages"), [("off", [10]), ("backtests", [25, 10])])
def test_history_lasts_longer_while_questions_are_on(machine, setting, ages):
    store.save(machine, policy(questions=setting))
    for age in (35, 25, 10):
        spool_call(machine, f"{age}")
        [current] = Path(machine.spool_dir).glob(spool.user_label() + spool.SUFFIX)
        os.utime(current, (then := time.time() - age * 86_400, then))
        spool.retire(str(current))
    intake.read_spools(machine, "00", with_subjects=False, flush=True)
    assert [int(entry.subject) for entry in history.decisions(machine)] == ages


@pytest.mark.parametrize(("setting", "is_whole"), [("off", False), ("hunts", True)])
def test_hooks_and_the_service_keep_the_larger_quota_for_questions(
    machine, monkeypatch, setting, is_whole
):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 300)
    monkeypatch.setattr(spool, "USER_QUOTA", 5_000)
    store.save(machine, policy(questions=setting))
    for number in range(segments.MAX_FILES + 20):
        spool_call(machine, f"{number}")
    intake.read_spools(machine, "00", with_subjects=False, flush=True)
    kept = [it for each in segments.find(machine, whole=True) for it, _ in segments.read(each)]
    assert (sum(it.kind == "call" for it in kept) == segments.MAX_FILES + 20) == is_whole
