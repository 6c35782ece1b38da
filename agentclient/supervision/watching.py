"""One hook's part in supervising its conversation."""

from __future__ import annotations

from agentclient.engine import scope
from agentclient.supervision import loops, moves
from agentclient.supervision.journal import Journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.agents.protocol import Call
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.place import Place
    from agentclient.ledger.records import Noticed
    from agentclient.machine import Machine
    from agentclient.policy.release import Supervision
    from agentclient.supervision.journal import Note

MOST_PER_SIGNAL = 2
_WINDOW = 40


class Watch:
    """Nothing is stored until `journal.save()`, since the answer may yet go unused."""

    def __init__(self, machine: Machine, policy: Compiled, call: Call, place: Place) -> None:
        self.text = ""  # for the model
        self.records: list[Noticed] = []
        self.journal = Journal(machine, call.agent, call.conversation)
        self._call, self._place = call, place
        # Each with whether it may speak, which a set in monitor mode may not.
        self._wishes: list[tuple[Supervision, bool]] = [
            (origin["supervision"], origin["mode"] == "enforce")
            for origin in policy.origins
            if "supervision" in origin and scope.applies(origin, place)
        ]
        self._areas = {
            name: paths for wish, _ in self._wishes[::-1] for name, paths in wish["areas"].items()
        }
        if self._wishes:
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
        move, notes = moves.of(self._call, self._place), self.journal.notes
        if move is None or any(_is_echo(note, move) for note in notes[-5:]):
            return
        self._close_nudge(move)
        notes.append(move)
        voices = [speaks for wish, speaks in self._wishes if "loops" in wish["signals"]]
        # Between two prompts the user may have changed anything.
        start = max((at for at, note in enumerate(notes) if note["kind"] == "prompt"), default=-1)
        turn = [note for note in notes[start + 1 :] if note["kind"] in ("run", "edit")][-_WINDOW:]
        for signal, notice in loops.SIGNALS.items() if voices else ():
            told = sum(note["signal"] == signal for note in self.journal.of("nudge"))
            if told < MOST_PER_SIGNAL and (loop := notice(turn, notes[: start + 1])):
                self._nudge(signal, *loop, speaks=any(voices))
                return

    def _nudge(self, signal: str, said: str, loop: list[Note], *, speaks: bool) -> None:
        from agentclient.supervision import wording

        text = wording.of_loop(said, self.journal.of("run", "edit"))
        marks = sorted({mark for move in loop for mark in _marks(move)})[:_WINDOW]
        self.journal.notes.append({"kind": "nudge", "signal": signal, "text": text, "marks": marks})
        if speaks:
            self.text = text
        else:
            self._close_nudge(None, "not-told")

    def _close_nudge(self, move: Note | None, otherwise: str = "no-next-move") -> None:
        said = self.journal.of("nudge", "outcome")
        if not said or (nudge := said[-1])["kind"] == "outcome":
            return
        outcome = otherwise
        if move is not None:
            outcome = "changed" if set(nudge["marks"]).isdisjoint(_marks(move)) else "repeated"
        self.journal.notes.append({"kind": "outcome"})
        self._record(nudge["signal"], outcome, nudge["text"])

    def _stop(self) -> None:
        self._close_nudge(None)
        wishes = [(wish, speaks) for wish, speaks in self._wishes if "drift" in wish["signals"]]
        if not wishes or self._call.loop_count or self._call.interrupted:
            return
        from agentclient.supervision import drift, wording

        verdict, strayed, named = drift.judge(self.journal.notes, self._areas, self._place)
        text = wording.of_drift(strayed, named) if strayed else ""
        self._record("drift", verdict, text)
        follows_up = any(wish["follow_up"] and speaks for wish, speaks in wishes)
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


def _is_echo(note: Note, move: Note) -> bool:
    """Whether this is the same move, arriving by a second route."""
    return bool(move["call"]) and (note.get("call"), note.get("key")) == (move["call"], move["key"])


def _marks(move: Note) -> list[str]:
    """Another edit of the same file is more of the same."""
    return move.get("files") or [move["key"]]
