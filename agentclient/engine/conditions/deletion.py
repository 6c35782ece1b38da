"""Conditions on the trees that a command deletes, whichever program does it."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.path_globs import Anchors, split
from agentclient.shell import UNKNOWN, effects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.engine.place import Place
    from agentclient.shell.commands import Command

    Parts = list[str]

_EVERYTHING = ("*", "**", "*.*")
# What git leaves behind when it is interrupted, or makes again by itself.
_DISPOSABLE = ("rebase-*", "sequencer", "*.lock", "rr-cache", "lost-found", "*_head", "*_msg")


def deletes_outside(scratch: list[str], command: Command, place: Place) -> bool:
    """Whether it deletes a tree that is known to lie outside the workspace and these folders."""
    trees = _trees(command, place)
    if not trees:
        return False
    anchors = Anchors(place)
    folders = [split(place.resolve(folder), place.os) for folder in scratch]
    return any(
        not (tree and tree[0].startswith(UNKNOWN))
        and not any(_within(tree, root) for root in anchors.roots)
        and not any(_is_scratch(tree, folder, anchors) for folder in folders)
        for tree in trees
    )


def deletes_workspace(wanted: bool, command: Command, place: Place) -> bool:
    """Whether it deletes a workspace root, all that the root holds, or its git history."""
    trees = _trees(command, place)
    roots = Anchors(place).roots if trees else []
    inner = (tree[len(root) :] for tree in trees for root in roots if _within(tree, root))
    return any(map(_is_everything_or_history, inner)) == wanted


def _trees(command: Command, place: Place) -> list[Parts]:
    trees = []
    for use in effects.files(command):
        if use.access == "delete" and use.recursive and not use.moves:
            # Deleting a link leaves what it points to alone.
            folder, _, name = use.path.rpartition("/")
            real = place.real(folder) if command.site == "local" else folder
            trees.append(split(f"{real}/{name}", place.os))
    return trees


def _within(tree: Parts, folder: Parts) -> bool:
    return tree[: len(folder)] == folder


def _is_scratch(tree: Parts, folder: Parts, anchors: Anchors) -> bool:
    if len(tree) <= len(folder) or not all(map(globs.match, folder, tree)):
        return False
    # A home or a workspace may itself be kept in a temporary folder.
    kept = [each for each in anchors.homes + anchors.roots if len(each) > len(folder)]
    return not any(all(map(globs.match, tree, each)) for each in kept)


def _is_everything_or_history(inner: Parts) -> bool:
    if all(part in _EVERYTHING for part in inner):
        return True
    if not inner[0].startswith(".") or not globs.match(inner[0], ".git"):
        return False
    return len(inner) == 1 or not globs.match_any(_DISPOSABLE, inner[1])
