"""Reads the patches that GPT models write, which begin with `*** Begin Patch`."""

from __future__ import annotations

from agentclient.engine.action import File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.agents.protocol import Call

_HEADS = {
    "*** Add File:": "write",
    "*** Update File:": "write",
    "*** Move to:": "write",
    "*** Delete File:": "delete",
}


class PatchedFile(File):
    """A file of a patch, whose removed and added lines need not have stood together."""

    __slots__ = ()


def read(call: Call, patch: str, folder: str = "") -> None:
    """Add the patch's files and edits to the call. `folder` is where its relative paths start."""
    sections: list[tuple[File, list[str], list[str]]] = []
    for line in patch.split("\n"):
        head, colon, path = line.strip().partition(":")
        if access := _HEADS.get(head + colon):
            if head == "*** Move to" and sections:
                call.action.files.append(File("delete", sections[-1][0].path))
            path = path.strip()
            is_absolute = path[:1] in ("/", "\\") or path[1:2] == ":"
            path = f"{folder}/{path}" if folder and not is_absolute else path
            file: File = PatchedFile(access, path)
            file.replaces = head != "*** Update File"
            sections.append((file, [], []))
        elif sections and line[:1] in ("-", "+"):
            _, old, new = sections[-1]
            (old if line[0] == "-" else new).append(line[1:])
    for file, old, new in sections:
        file.text = "\n".join(new)
        call.action.files.append(file)
        if old:
            call.edits.append(("\n".join(old), file.text))
