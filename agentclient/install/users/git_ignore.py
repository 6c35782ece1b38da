"""Keeping a file that we made out of `git status`.

A `.gitignore` beside it does that, and ignores itself. It holds for that work tree alone, whatever
the folder's name. Where that file is someone else's, the repository's exclude list has to serve.
All its work trees share the list, so each has an entry of its own there.
"""

import os
import re
import stat
from typing import NamedTuple

from agentclient import files
from agentclient.install.users import git_index

_IGNORE = b"# Written by policyhub, to keep its hooks out of git.\n/hooks.json\n/.gitignore\n"
_MAX_BYTES = 8 * 1024 * 1024


class GitIgnore(NamedTuple):
    """Hides one file from git, or shows it again."""

    file: str
    top: str  # of its work tree
    git_dir: str
    common_dir: str

    def hide(self) -> None:
        ignore = _ignore_file(self.file)
        if not (os.path.lexists(ignore) or self._is_tracked(ignore)):
            files.write_atomic(ignore, _IGNORE)
        self._set_excluded(not _is_ours(ignore))

    def show(self) -> None:
        ignore = _ignore_file(self.file)
        if _is_ours(ignore) and not self._is_tracked(ignore):
            files.remove(ignore)
        self._set_excluded(False)

    @property
    def paths(self) -> list[str]:
        """The files that hiding may depend on. Git overwrites an ignored one with a colleague's."""
        return [_ignore_file(self.file), self._list]

    @property
    def is_excluded(self) -> bool:
        """Whether the exclude list has the path, as it may for another work tree."""
        return b"\n" + self._pattern in b"\n" + (files.read(self._list, _MAX_BYTES) or b"")

    @property
    def _list(self) -> str:
        return os.path.realpath(os.path.join(self.common_dir, "info", "exclude"))

    @property
    def _pattern(self) -> bytes:
        relative = os.path.relpath(self.file, self.top).replace(os.sep, "/")
        return os.fsencode("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", relative) + "\n")

    def _is_tracked(self, path: str) -> bool:
        return git_index.is_tracked(self.git_dir, os.path.relpath(path, self.top)) is not False

    def _set_excluded(self, excluded: bool) -> None:
        linked = self.git_dir != self.common_dir
        tree = f"work tree {os.path.basename(self.git_dir)!a}" if linked else "main work tree"
        # No pattern can spell a line break, but a wildcard matches one.
        pattern = self._pattern[:-1].replace(b"\n", b"?") + b"\n"
        ours = f"# Written by policyhub for the {tree}:\n".encode() + pattern
        earlier = b"# Written by policyhub:\n" + self._pattern  # as the first release wrote it
        before = files.read(self._list, _MAX_BYTES) or b""
        after = before.replace(earlier, b"")
        if (ours in after) != excluded:
            # At the top, so that a last line without a line break needs none added.
            after = ours + after if excluded else after.replace(ours, b"")
        if after and after != before:
            mode = stat.S_IMODE(os.stat(self._list).st_mode) if before else 0o644
            files.write_atomic(self._list, after, mode=mode)
        elif after != before:
            files.remove(self._list)


def remove_ignore_file(file: str) -> None:
    """Remove our .gitignore from beside a file whose repository is gone."""
    if _is_ours(_ignore_file(file)):
        files.remove(_ignore_file(file))


def _ignore_file(file: str) -> str:
    return os.path.join(os.path.dirname(file), ".gitignore")


def _is_ours(ignore: str) -> bool:
    plain = os.path.realpath(ignore) == ignore and os.path.isfile(ignore)
    return plain and files.holds(ignore, _IGNORE, stat.S_IMODE(os.stat(ignore).st_mode))
