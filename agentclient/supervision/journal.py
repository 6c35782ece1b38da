"""A conversation's recent notes, in a file that only its user can read. It is never uploaded.

Hooks of one conversation can run at once, so they only append.
"""

from __future__ import annotations

import os
import time
from _blake2 import blake2b

from agentclient import files, lightjson
from agentclient.ledger import spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.machine import Machine

    # Each has a `kind`: prompt, run, edit, nudge, outcome, follow-up or changed.
    Note = dict[str, Any]

MAX_BYTES = 96 * 1024
MAX_CONVERSATIONS = 100
MAX_AGE = 14 * 86_400
_RECENT = 40
_MAX_NAMES = 200


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


class Journal:
    def __init__(self, machine: Machine, agent: str, conversation: str) -> None:
        self._folder = machine.journal_dir
        self._path = os.path.join(
            self._folder, f"{spool.user_label()}.{digest(agent, conversation)}"
        )
        self.notes = self._read()
        self._saved = len(self.notes)

    def of(self, *kinds: str) -> list[Note]:
        return [note for note in self.notes if note["kind"] in kinds]

    def save(self) -> None:
        """Append the notes that were added since it was read."""
        if len(self.notes) == self._saved:
            return
        size = spool.append_to(self._path, _lines(self.notes[self._saved :]))
        if size > MAX_BYTES:
            # Made as the journal was, so that it is its user's even if this hook is elevated.
            shorter = f"{self._path}.{os.urandom(4).hex()}"
            spool.append_to(shorter, _lines(self._shortened()))
            os.replace(shorter, self._path)
        if not self._saved:
            self._forget_old()

    def _read(self) -> list[Note]:
        if not spool.is_own(self._path):
            return []
        notes = []
        for line in (files.read(self._path, 8 * MAX_BYTES, follow=False) or b"").splitlines():
            if line.startswith(b'{"kind":'):
                try:
                    notes.append(lightjson.loads(line.decode(errors="replace")))
                except ValueError:  # What a full disk left of a note.
                    continue
        return notes

    def _shortened(self) -> list[Note]:
        """Return the notes without the old steps. The goal, changed files and nudges are kept."""
        old, recent = self.notes[:-_RECENT], self.notes[-_RECENT:]

        def names(field: str) -> list[str]:
            return [*{name: None for note in old for name in note.get(field, ())}][:_MAX_NAMES]

        return [
            {"kind": "prompt", "words": names("words"), "areas": names("areas")},
            {"kind": "changed", "files": names("files")},
            *(note for note in old if note["kind"] in ("nudge", "outcome", "follow-up")),
            *recent,
        ]

    def _forget_old(self) -> None:
        dated = sorted((os.lstat(path).st_mtime, path) for path in spool.own_files(self._folder))
        for rank, (modified, path) in enumerate(reversed(dated)):
            if rank >= MAX_CONVERSATIONS or time.time() - modified > MAX_AGE:
                files.remove(path)


def _lines(notes: list[Note]) -> bytes:
    return "".join(f"\n{lightjson.dumps(note)}\n" for note in notes).encode()
