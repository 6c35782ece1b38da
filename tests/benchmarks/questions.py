"""What answering a question costs a laptop. The commands are judged and never run."""

import json
import os
import signal
import threading
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from agentclient.install import accounts
from agentclient.ledger import spool
from agentclient.policy import questions
from agentclient.replay import process
from tests.benchmarks import gate
from tests.benchmarks.figures import say
from tests.support import cases, launchers
from tests.support.packs import all_packs
from tests.support.policy import ScratchDevice, release, repository, rule
from tests.support.programs import CHECKOUT
from tests.support.workers import warm

ACTIONS = 100_000
NUMBER = "00000000"  # In a sample, where each copy has a number of its own.
HUNT = release(rule("package", ecosystems="npm", names="left-pad"))


def samples(device):
    """The records that the real gate writes for Cursor: for each command, a read and a write."""
    ordinary = cases.read(CHECKOUT / "tests/agentclient/packs/cases/ordinary.jsonl")
    lines = [it["command"] for it in ordinary if "command" in it and it["os"] == "linux"]
    ids = {"conversation_id": "c" * 36, "tool_use_id": "t" * 28 + NUMBER}

    def recorded(name, given, *second):
        for event in ("preToolUse", *second, "postToolUse"):
            own = given if event in second else {"tool_name": name, "tool_input": given}
            device.ask(event, **ids, **own)
        records = device.records()
        for file in Path(device.machine.spool_dir).iterdir():
            file.unlink()
        return [json.dumps(record | {"time": 0}, separators=(",", ":")) for record in records]

    here = str(device.workspace)
    shell = [
        recorded("Shell", {"command": f"{it} # {NUMBER}", "cwd": here}, "beforeShellExecution")
        for it in lines
    ]
    file = {"file_path": f"{here}/src/orders/module_{NUMBER}.py"}
    read, write = (
        recorded("Read", file, "beforeReadFile"),
        recorded("Write", file | {"content": "a"}),
    )
    return shell, [action for it in shell for action in (it, read, it, read, write)]


def fill(device, actions, count):
    """Spread that many actions, no two alike, over 29 days. Returns the spool's megabytes."""
    folder, now, size = Path(device.machine.spool_dir), time.time(), 0
    for file in folder.iterdir():
        file.unlink()
    lines, held = [], 0
    for number, records in enumerate(islice(cycle(actions), count), 1):
        at = now - 29 * 86_400 * (1 - number / count)
        for record in records:
            text = record.replace(NUMBER, f"{number:08}").replace('"time":0', f'"time":{at:.3f}')
            text = text.replace('"action":"', f'"action":"{number}').replace(
                '{"id":"', f'{{"id":"{number}'
            )
            lines.append(f"\n{text}\n")
            held += len(lines[-1])
        if held >= spool.SEGMENT_BYTES or number == count:
            file = folder / f"{spool.user_label()}.{number:020}{spool.SUFFIX}"
            file.write_text("".join(lines))
            os.utime(file, (at, at))
            lines, held, size = [], 0, size + held
    return size / 1e6


class Replay(threading.Thread):
    """The real process, with its CPU time and its peak memory."""

    def __init__(self, device, asked):
        super().__init__()
        self._machine = device.machine
        self._question = questions.of_release(asked, "hunt", 30, time.time())
        self.start()

    def run(self):
        account = accounts.of_owner([], spool.user_label())
        self.tally = process.tally_of(self._machine, account, self._question)

    def measured(self):
        cpu = megabytes = 0
        while self.is_alive():
            try:
                [pid] = Path(f"/proc/self/task/{self.native_id}/children").read_text().split()
                stat = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
                peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
                cpu = sum(map(int, stat[11:13])) / os.sysconf("SC_CLK_TCK")
                megabytes = int(peak) * 1024 / 1e6
            except (OSError, ValueError, IndexError):
                pass
            self.join(0.05)
        return cpu, megabytes


def cost(what, device, asked, count):
    replay = Replay(device, asked)
    cpu, megabytes = replay.measured()
    assert replay.tally.actions == count
    is_met = cpu <= 30 and megabytes <= 100 if count == ACTIONS else None
    say(f"{count:,} {what}", f"{cpu:.1f} s of CPU, {megabytes:.0f} MB", is_met)
    return cpu


def hooks_meanwhile(what, device):
    payload = device.payload("beforeShellExecution", command=gate.COMMANDS[0])

    def calls():
        return [gate.until_answer(gate.hook(device), payload) for _ in range(20)]

    idle, busy, replay = [], [], Replay(device, all_packs())
    time.sleep(1)
    [pid] = Path(f"/proc/self/task/{replay.native_id}/children").read_text().split()
    for _ in range(10):  # in turns, since the machine's speed drifts
        for taken, number in ((idle, signal.SIGSTOP), (busy, signal.SIGCONT)):
            os.kill(int(pid), number)
            taken += calls()
    assert replay.is_alive()
    replay.join()
    ratio = median(busy) / median(idle)
    figure = f"{median(busy):.1f} ms, {ratio:.2f} x {median(idle):.1f} ms"
    say(f"a hook meanwhile, {what}", figure, ratio <= 1.1)


def main(folder):
    device = ScratchDevice(folder).enforce(all_packs(), questions="hunts")
    repository(device.workspace, origin="git@git.example.com:acme/shop.git")
    shell, mixed = samples(device)
    launchers.install(device.machine, launchers.build_native(folder))
    taken = []
    for count in (ACTIONS // 4, ACTIONS // 2, ACTIONS):
        size = fill(device, mixed, count)
        taken.append(cost(f"mixed actions in {size:.0f} MB, all packs", device, all_packs(), count))
    say("four times the history", f"{taken[2] / taken[0]:.1f} x", taken[2] <= 4.4 * taken[0])
    cost("mixed actions, one package", device, HUNT, ACTIONS)
    size = fill(device, shell, ACTIONS)
    cost(f"commands in {size:.0f} MB, all packs", device, all_packs(), ACTIONS)
    cost("commands, one package", device, HUNT, ACTIONS)
    hooks_meanwhile("in process", device)
    with warm(device.machine):
        hooks_meanwhile("warm worker", device)
