"""Imports the client's own modules straight from their bytecode files.

A hook that finds no worker imports some seventy modules, and Python's general search for each one
is a tenth of its time. Whatever is not plainly there and up to date is left to that search.
"""

import marshal
import sys
from _frozen_importlib import ModuleSpec  # as in importlib, which is one more import
from _frozen_importlib_external import MAGIC_NUMBER

if sys.platform == "win32":
    from nt import stat
else:
    from posix import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_SEPARATOR = "\\" if sys.platform == "win32" else "/"
# The headers of PEP 552. The packages have bytecode that is never checked against its source.
_BY_TIME, _UNCHECKED = MAGIC_NUMBER + bytes(4), MAGIC_NUMBER + b"\1\0\0\0"


class Importer:
    """A finder for `sys.meta_path`, and the loader of what it finds."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: object = None
    ) -> ModuleSpec | None:
        if not (path and name.startswith("agentclient.")):
            return None
        last = name.rpartition(".")[2]
        for folder, stem in ((path[0], last), (f"{path[0]}{_SEPARATOR}{last}", "__init__")):
            source = f"{folder}{_SEPARATOR}{stem}.py"
            if bytecode := _bytecode(source, folder, stem):
                spec = ModuleSpec(name, self, origin=source, loader_state=bytecode)  # type: ignore[arg-type]
                spec.submodule_search_locations = [folder] if stem == "__init__" else None
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        assert module.__spec__
        module.__file__ = module.__spec__.origin
        exec(marshal.loads(module.__spec__.loader_state), vars(module))


def _bytecode(source: str, folder: str, stem: str) -> bytes:
    """The compiled module, or nothing if it is missing or older than its source."""
    try:
        found = stat(source)
        with open(
            f"{folder}/__pycache__/{stem}.{sys.implementation.cache_tag}.pyc", "rb", 0
        ) as file:
            data = file.read()
    except OSError:
        return b""
    stamp = int(found.st_mtime) % 2**32 | found.st_size << 32
    is_current = data.startswith((_UNCHECKED, _BY_TIME + stamp.to_bytes(8, "little")))
    return data[16:] if is_current else b""
