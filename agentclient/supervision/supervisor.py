"""One hook's part in supervising its conversation."""

from __future__ import annotations

from agentclient.engine import scope
from agentclient.supervision import loops, steps
from agentclient.supervision.journal import Journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.agents.protocol import Call
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.place import Place
    from agentclient.ledger.records import SignalRecord
    from agentclient.machine import Machine
    from agentclient.policy.release import Supervision
    from agentclient.supervision.journal import Note

MOST_PER_SIGNAL = 2
_WINDOW = 40


class Supervisor:
    """Notes one hook call in the journal, and decides whether to nudge the agent.

    Nothing is stored until `journal.save()`, since the answer may yet go unused.
    """

    def __init__(self, machine: Machine, policy: Compiled, call: Call, place: Place) -> None:
        self.text = ""  # for the model
        self.records: list[SignalRecord] = []
        self.journal = Journal(machine, call.agent, call.conversation)
        self._call, self._place = call, place
        # Each with whether it may nudge, which a set in monitor mode may not.
        self._configs: list[tuple[Supervision, bool]] = [
            (origin["supervision"], origin["mode"] == "enforce")
            for origin in policy.origins
            if "supervision" in origin and scope.applies(origin, place)
        ]
        self._areas = {
            name: paths
            for config, _ in self._configs[::-1]
            for name, paths in config["areas"].items()
        }
        if self._configs:
            {"prompt": self._prompt, "after": self._after, "stop": self._stop}[call.point.moment]()

    def _prompt(self) -> None:
        from agentclient.supervision import drift

        prompt, attached = self._call.action.prompt or "", self._call.action.files
        # A follow-up comes back as a prompt, and must not make its own files part of the goal.
        if not any(note["text"] in prompt for note in self.journal.of("follow-up")):
            self._close_nudge(None)
            paths = [file.path for file in attached]
            self.journal.notes.append(drift.goal(prompt, paths, self._areas, self._place))

    def _after(self) -> None:
        step, notes = steps.from_call(self._call, self._place), self.journal.notes
        if step is None or any(_is_duplicate(note, step) for note in notes[-5:]):
            return
        self._close_nudge(step)
        notes.append(step)
        nudging = [may_nudge for config, may_nudge in self._configs if "loops" in config["signals"]]
        # Between two prompts the user may have changed anything.
        start = max((at for at, note in enumerate(notes) if note["kind"] == "prompt"), default=-1)
        turn = [note for note in notes[start + 1 :] if note["kind"] in ("run", "edit")][-_WINDOW:]
        for signal, detect in loops.SIGNALS.items() if nudging else ():
            told = sum(note["signal"] == signal for note in self.journal.of("nudge"))
            if told < MOST_PER_SIGNAL and (loop := detect(turn, notes[: start + 1])):
                self._nudge(signal, *loop, may_nudge=any(nudging))
                return

    def _nudge(self, signal: str, description: str, loop: list[Note], *, may_nudge: bool) -> None:
        from agentclient.supervision import nudge_text

        text = nudge_text.for_loop(description, self.journal.of("run", "edit"))
        marks = sorted({mark for step in loop for mark in _marks(step)})[:_WINDOW]
        self.journal.notes.append({"kind": "nudge", "signal": signal, "text": text, "marks": marks})
        if may_nudge:
            self.text = text
        else:
            self._close_nudge(None, "not-told")

    def _close_nudge(self, step: Note | None, otherwise: str = "no-next-move") -> None:
        recent = self.journal.of("nudge", "outcome")
        if not recent or (nudge := recent[-1])["kind"] == "outcome":
            return
        outcome = otherwise
        if step is not None:
            outcome = "changed" if set(nudge["marks"]).isdisjoint(_marks(step)) else "repeated"
        self.journal.notes.append({"kind": "outcome"})
        self._record(nudge["signal"], outcome, nudge["text"])

    def _stop(self) -> None:
        self._close_nudge(None)
        configs = [
            (config, may_nudge)
            for config, may_nudge in self._configs
            if "drift" in config["signals"]
        ]
        if not configs or self._call.loop_count or self._call.interrupted:
            return
        from agentclient.supervision import drift, nudge_text

        verdict, strayed, named = drift.judge(self.journal.notes, self._areas, self._place)
        text = nudge_text.for_drift(strayed, named) if strayed else ""
        self._record("drift", verdict, text)
        follows_up = any(config["follow_up"] and may_nudge for config, may_nudge in configs)
        if text and follows_up and not self.journal.of("follow-up"):
            self.journal.notes.append({"kind": "follow-up", "text": text})
            self.text = text

    def _record(self, signal: str, outcome: str, detail: str) -> None:
        self.records.append(
            {
                "kind": "signal",
                "agent": self._call.agent,
                "conversation": self._call.conversation[:200],
                "signal": signal,
                "outcome": outcome,
                "detail": detail,
            }
        )


def _is_duplicate(note: Note, step: Note) -> bool:
    """Whether this is the same step, arriving by a second route."""
    return bool(step["call"]) and (note.get("call"), note.get("key")) == (step["call"], step["key"])


def _marks(step: Note) -> list[str]:
    """Return what makes two steps alike: the files edited, or else the command's digest."""
    return step.get("files") or [step["key"]]
