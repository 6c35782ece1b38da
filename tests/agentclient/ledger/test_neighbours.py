"""Nothing that one user puts in the spool hides, evicts or holds up another's findings."""

import fcntl
import json
import os
import pwd
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from agentclient.ledger import chain, findings, intake, reader, requests, segments, spool
from agentclient.machine import Machine
from policyhub.telemetry import reading
from tests.support.calls import chained, spool_call

KEY = "ab" * 32
ANN, BOB = 41_001, 41_002


@pytest.fixture
def machine():
    """In a folder that other users can reach, which pytest's own is not."""
    if os.geteuid():
        pytest.skip("needs several users: run the tests as root")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shared = Machine(root=folder)
        spool.prepare(shared)
        yield shared


@contextmanager
def acting_as(uid):
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


def deny(machine, uid, count=1, **fields):
    with acting_as(uid):
        for _ in range(count):
            spool_call(machine, os.urandom(6).hex(), rule=str(uid), **fields)


def plant(machine, uid, name, data=b""):
    with acting_as(uid), open(Path(machine.spool_dir, name), "ab") as file:
        file.write(data)
    return Path(file.name)


def line(**fields):
    record = {"id": os.urandom(8).hex(), "time": time.time()} | fields
    return f"\n{json.dumps(record, separators=(',', ':'))}\n".encode()


def take(machine, flush=True):
    return intake.read_spools(machine, KEY, with_subjects=False, flush=flush)


def found(machine):
    return Counter(int(finding["rule"]) for finding in chained(machine, "finding"))


def lost(machine):
    totals = Counter()
    for gap in chained(machine, "gap"):
        totals[gap["cause"]] += gap["dropped"]
    return totals


def current(machine, uid):
    return Path(machine.spool_dir, f"{uid}.ndjson")


def acknowledge(machine):
    with chain.writing(machine) as ledger:
        ledger.acknowledge(ledger.offer(-1)[-1].seq)


def test_a_spool_that_starts_with_anothers_id_hides_nothing(machine):
    deny(machine, ANN)
    take(machine)
    head = current(machine, ANN).read_bytes()[:24]
    plant(machine, BOB, f"{BOB}.ndjson", head + line(kind="hook", outcome="ok") * 1_000)
    take(machine)
    deny(machine, ANN, 5)
    take(machine)
    assert found(machine) == {ANN: 6}


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir, os.mkfifo])
def test_a_user_whose_name_was_taken_keeps_one_file_and_loses_nothing(machine, make):
    with acting_as(BOB):
        make(current(machine, ANN))
    current(machine, ANN).chmod(0o777)
    deny(machine, ANN, 150)
    assert len(os.listdir(machine.spool_dir)) == 2
    take(machine)
    assert (found(machine), lost(machine)) == ({ANN: 150}, {})


def test_a_user_whose_name_was_taken_still_keeps_to_the_quota(machine, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 5_000)
    monkeypatch.setattr(spool, "USER_QUOTA", 25_000)
    plant(machine, BOB, f"{ANN}.ndjson")
    deny(machine, ANN, 150)
    assert sum(path.stat().st_size for path in Path(machine.spool_dir).iterdir()) <= 25_000
    take(machine)
    assert found(machine)[ANN] + lost(machine)["spool-quota"] == 150


def test_links_to_a_users_files_neither_hide_nor_repeat_their_findings(machine, monkeypatch):
    """Root makes them here. On macOS, and on Linux without `protected_hardlinks`, anyone can."""
    monkeypatch.setattr(spool, "USER_QUOTA", 25_000)
    deny(machine, ANN, 3)
    (large := Path(machine.root, "large")).write_bytes(b"text\n" * 10_000)
    os.chown(large, ANN, ANN)
    for n in range(150):
        os.link(current(machine, ANN), Path(machine.spool_dir, f"{ANN}.{n}.ndjson"))
    os.link(large, Path(machine.spool_dir, f"{ANN}.large.ndjson"))
    take(machine)
    deny(machine, ANN, 2)
    take(machine)
    assert (found(machine), lost(machine)) == ({ANN: 5}, {})


def test_a_forged_note_cannot_cancel_anothers_gap(machine, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 5_000)
    monkeypatch.setattr(spool, "USER_QUOTA", 25_000)
    deny(machine, ANN)
    head = current(machine, ANN).read_bytes()[:24]
    note = line(kind="dropped", segment=spool.segment_id(head), records=0)
    plant(machine, BOB, f"{BOB}.ndjson", head + b'","time":1,"kind":"dropped"}\n' + note * 50)
    take(machine)
    deny(machine, ANN, 99)
    take(machine)
    assert found(machine)[ANN] + lost(machine)["spool-quota"] == 100


def test_forged_times_do_not_make_anothers_action_count_twice(machine):
    with acting_as(ANN):
        spool_call(machine, rule=str(ANN))
    take(machine)
    plant(machine, BOB, f"{BOB}.ndjson", line(kind="call", agent="cursor", time=1) * 1_000)
    take(machine)
    with acting_as(ANN):
        spool_call(machine, rule=str(ANN), point="beforeShellExecution")
    take(machine)
    assert found(machine) == {ANN: 1}


def test_a_reader_that_locks_the_ledger_keeps_nothing_out(machine):
    take(machine)
    deny(machine, ANN)
    locker = "import fcntl, sys; fcntl.lockf(sys.stdin, fcntl.LOCK_SH); print(flush=True); "
    argv = [sys.executable, "-c", locker + "import time; time.sleep(120)"]
    with open(chain.path(machine), "rb") as ledger:
        holder = subprocess.Popen(argv, stdin=ledger, stdout=subprocess.PIPE)
    with holder:
        try:
            holder.stdout.readline()
            with open(chain.path(machine), "ab") as ledger, pytest.raises(BlockingIOError):
                fcntl.lockf(ledger, fcntl.LOCK_EX | fcntl.LOCK_NB)
            take(machine)
        finally:
            holder.kill()
    assert found(machine) == {ANN: 1}


def test_a_flood_of_records_is_read_a_turn_at_a_time_and_others_do_not_wait(machine, monkeypatch):
    monkeypatch.setattr(reader, "MAX_RECORDS", 40)
    deny(machine, ANN, 100)
    deny(machine, BOB, 2)
    assert [problem.code for problem in take(machine).problems] == ["spool-backlog"]
    assert found(machine) == {ANN: 40, BOB: 2}
    take(machine)
    assert take(machine).problems == []
    assert (found(machine), lost(machine)) == ({ANN: 100, BOB: 2}, {})


@pytest.mark.parametrize("filler", [b"\n", b"\0", b"x\n"], ids=["blank", "one line", "junk"])
def test_a_flood_of_bytes_is_read_a_turn_at_a_time(machine, filler):
    deny(machine, ANN)
    plant(machine, ANN, f"{ANN}.ndjson", filler * (6_000_000 // len(filler)))
    deny(machine, ANN)
    deny(machine, BOB)
    take(machine)
    assert found(machine) == {ANN: 1, BOB: 1}
    assert lost(machine).total() <= reader.MAX_RECORDS
    take(machine)
    assert found(machine)[ANN] == (1 if filler == b"x\n" else 2)


def test_a_flood_of_files_is_cleared_and_each_record_is_sent_or_counted(machine, monkeypatch):
    monkeypatch.setattr(reader, "MAX_SURPLUS_FILES", 200)
    monkeypatch.setattr(reader, "MAX_RECORDS", 150)
    deny(machine, ANN)
    for n in range(600):
        plant(machine, BOB, f"{ANN}.{n}.ndjson", line(kind="hook", outcome="timeout"))
    take(machine)
    assert found(machine) == {ANN: 1}
    assert len(os.listdir(machine.spool_dir)) == 401
    for _ in range(3):
        take(machine)
    assert len(os.listdir(machine.spool_dir)) == 1 + segments.MAX_FILES
    assert len(chained(machine, "hook-failure")) + lost(machine)["spool-quota"] == 600


def test_a_huge_file_costs_only_its_owner_and_leaves_a_gap(machine):
    deny(machine, ANN, 3)
    with acting_as(ANN):
        spool.retire(str(current(machine, ANN)))
    os.truncate(plant(machine, BOB, f"{BOB}.1.ndjson", line(kind="dropped")), 2**40)
    take(machine)
    assert [name.partition(".")[0] for name in os.listdir(machine.spool_dir)] == [str(ANN)]
    assert found(machine) == {ANN: 3} and lost(machine)["spool-quota"]


def test_a_flood_that_outruns_the_service_is_counted_to_the_last_record(machine, monkeypatch):
    """The notes of dropped files are dropped in their turn."""
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 3_000)
    monkeypatch.setattr(spool, "USER_QUOTA", 15_000)
    monkeypatch.setattr(reader, "MAX_RECORDS", 15)
    for burst in (30, 200, 25, 25, 300, 10):
        deny(machine, ANN, burst)
        take(machine)
    while take(machine).problems:
        pass
    assert found(machine)[ANN] + lost(machine).total() == 590


def test_a_flood_cannot_push_anothers_unsent_findings_out_of_the_ledger(machine, monkeypatch):
    monkeypatch.setattr(chain, "QUOTA", 200_000)
    deny(machine, ANN, 3)
    take(machine)
    for _ in range(3):
        deny(machine, BOB, 400)
        take(machine)
    deny(machine, ANN, 2)
    take(machine)
    before = found(machine)
    assert before[ANN] == 5 and before[BOB] < 100
    assert lost(machine)["ledger-quota"] >= 1_200 - before[BOB]
    acknowledge(machine)
    deny(machine, BOB)
    take(machine)
    assert found(machine)[BOB] == before[BOB] + 1


def test_while_the_server_is_away_losses_add_up_to_one_gap(machine):
    deny(machine, ANN)
    take(machine)
    for _ in range(3):
        plant(machine, BOB, f"{BOB}.ndjson", b"\nnot a record, but long enough\n")
        take(machine, flush=False)
    acknowledge(machine)
    take(machine, flush=False)
    assert [gap["dropped"] for gap in chained(machine, "gap")] == [3]


def test_made_up_names_do_not_pile_up(machine):
    names = [os.urandom(100).hex() for _ in range(1_500)]
    records = [line(kind="call", agent=name) for name in names]
    records += [line(kind="call", agent="codex", action=n, workspaces=[f"/{n}"]) for n in names]
    records += [line(kind="call", agent="codex", time=day * 86_400) for day in range(1_500)]
    plant(machine, BOB, f"{BOB}.ndjson", b"".join(records))
    deny(machine, ANN, workspaces=["/shop"])
    taken = take(machine)
    assert set(taken.last_called) == {"cursor", "codex"}
    assert Counter(uid for uid, _ in taken.workspaces) == {str(ANN): 1, str(BOB): 200}
    assert len(chained(machine, "counts")) <= 1 + reader.MAX_NEW_COUNTS
    assert lost(machine) == {"unreadable": 1_500}


def test_a_flood_of_requests_neither_evicts_nor_replaces_anothers(machine):
    plant(machine, ANN, f"{ANN}.ndjson", line(kind="request", reference="7", reason="A hotfix"))
    take(machine)
    flood = b"".join(line(kind="request", reference=str(n), reason="x") for n in range(120))
    plant(machine, BOB, f"{BOB}.ndjson", flood)
    take(machine)
    assert Counter(each.reason for each in requests.queued(machine)) == {"A hotfix": 1, "x": 20}
    assert lost(machine) == {"request-quota": 100}


def test_users_for_whom_a_round_has_no_time_come_first_in_the_next(machine, monkeypatch):
    monkeypatch.setattr(reader, "MAX_RECORDS", 5)
    uids = range(ANN, ANN + intake.MAX_TURNS + 2)
    for uid in uids:
        deny(machine, uid, 20)
    take(machine)
    assert set(found(machine)) == set(uids[:-2])
    take(machine)
    assert set(found(machine)) == set(uids)


def test_files_under_thousands_of_uids_cost_a_person_neither_turn_nor_share(machine):
    for uid in range(10_000, 20_000):
        Path(machine.spool_dir, str(uid)).touch()
        os.chown(Path(machine.spool_dir, str(uid)), uid, -1)
    deny(machine, ANN, 50)
    taken = intake.read_spools(machine, KEY, with_subjects=False, flush=True, people={str(ANN)})
    assert (found(machine), lost(machine)) == ({ANN: 50}, {})
    assert [problem.code for problem in taken.problems] == ["spool-backlog"]


@pytest.mark.parametrize("part", ["\udcff", "é", "\n", "", "٣", "9" * 100])
def test_no_name_of_a_file_stops_anothers_findings(machine, part):
    for name in (f"{BOB}.{part}.1.x.lost", f"{BOB}.a.{part}.x.lost", f"{BOB}.{part}.ndjson"):
        plant(machine, BOB, name, line(kind="hook", outcome="ok"))
    deny(machine, ANN)
    take(machine)
    assert found(machine) == {ANN: 1}


def test_a_huge_count_does_not_make_the_server_set_anothers_gap_aside(machine):
    plant(machine, ANN, f"{ANN}.aaaa.9.x.lost")
    plant(machine, BOB, f"{BOB}.bbbb.2000000000.x.lost")
    take(machine)
    assert 9 <= lost(machine)["spool-unwritable"] <= reading.MAX_COUNT


def test_an_old_link_is_removed_without_a_look_at_where_it_leads(machine, monkeypatch):
    link = Path(machine.spool_dir, "a.ndjson")
    link.symlink_to(machine.root)
    os.utime(link, (0, 0), follow_symlinks=False)
    followed, real = [], os.stat
    monkeypatch.setattr(
        os, "stat", lambda path, **more: followed.append(path) or real(path, **more)
    )
    take(machine)
    assert str(link) not in followed and not os.path.lexists(link)


def test_the_first_releases_progress_carries_over_for_each_user(machine):
    deny(machine, ANN, 3)
    data = current(machine, ANN).read_bytes()
    positions = {spool.segment_id(data): [len(data), 3], "aa": [900, 4]}
    with chain.writing(machine) as ledger:
        ledger.set_note("progress", json.dumps({"positions": positions, "started": {"aa": 1.0}}))
    plant(machine, ANN - 1, "first.ndjson", data[:24] + line(kind="hook", outcome="ok") * 1_000)
    plant(machine, ANN, f"{ANN}.ndjson", line(kind="dropped", segment="aa", records=10))
    deny(machine, ANN, 2)
    take(machine)
    take(machine)
    assert (found(machine), lost(machine)["spool-quota"]) == ({ANN: 2}, 6)


def test_a_pseudonym_holds_while_the_directory_does_not_answer(machine, monkeypatch):
    account = pwd.getpwuid(1)
    deny(machine, account.pw_uid)
    take(machine)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    deny(machine, account.pw_uid)
    take(machine)
    users = [finding["user"] for finding in chained(machine, "finding")]
    assert users == [findings.pseudonym(KEY, account.pw_name)] * 2


def test_a_link_to_another_file_of_the_users_is_not_written_to(machine):
    (profile := Path(machine.root, "profile")).touch()
    os.chown(profile, ANN, ANN)
    os.link(profile, current(machine, ANN))
    deny(machine, ANN)
    take(machine)
    assert (profile.read_bytes(), found(machine)) == (b"", {ANN: 1})
