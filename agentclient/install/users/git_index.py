"""What git tracks, read without a git program: stock macOS and Windows have none."""

import glob
import io
import os

from agentclient import files

_MAX_INDEX_BYTES = 512 * 1024 * 1024


def is_tracked(git_dir: str, relative: str) -> bool | None:
    """Whether the index has this path, or a folder above it. None if it cannot be read."""
    from dulwich.index import read_index

    parts = os.fsencode(relative).lower().split(os.fsencode(os.sep))
    # A submodule, a link and a folder outside a sparse checkout are each one entry.
    names = {b"/".join(parts[: depth + 1]) for depth in range(len(parts))}
    for index in glob.glob("index", root_dir=git_dir) + glob.glob(
        "sharedindex.*", root_dir=git_dir
    ):
        try:
            file = io.BytesIO(files.read(os.path.join(git_dir, index), _MAX_INDEX_BYTES) or b"")
            if any(entry.name.lower().rstrip(b"/") in names for entry in read_index(file)):
                return True
        except Exception:  # dulwich names no one class for an index that it cannot read.
            return None
    return False
