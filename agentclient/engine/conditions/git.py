"""Conditions on what a git command does to branches and files."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.shell import paths
from agentclient.shell.effects.destinations import git_directory
from agentclient.shell.options import has_any, positionals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.engine.place import Place
    from agentclient.shell.commands import Command


def checks_out_paths(wanted: bool, command: Command, place: Place) -> bool:
    """Whether `git checkout` is given files to overwrite, and not just a branch to switch to."""
    subcommand, *words = positionals(command) or [""]
    if subcommand != "checkout" or not words or has_any(command, "-b", "-B", "--orphan"):
        return not wanted
    if len(words) > 1 or "--" in command.args[:-1]:
        return wanted
    word = words[0]
    # No branch can have such a name.
    if word.startswith((".", "/", ":/")) or word.endswith(("/", "/.")) or "*" in word:
        return wanted
    # A folder is often named like a branch, and git then takes the branch.
    path = paths.resolve(word, git_directory(command), place.os)
    return (place.exists(path) and not place.is_dir(path) and "." in word) == wanted


def forces_refspec(wanted: bool, command: Command, place: Place) -> bool:
    return any(refspec.startswith("+") for refspec in _refspecs(command)) == wanted


def pushes_to(branches: list[str], command: Command, place: Place) -> bool:
    if not _is_push(command):
        return False
    if has_any(command, "--all", "--branches", "--mirror"):
        return bool(branches)
    targets = [refspec.lstrip("+").rpartition(":")[2] for refspec in _refspecs(command)]
    if not targets and not has_any(command, "--tags"):
        targets = ["HEAD"]
    if "HEAD" in targets or "@" in targets:
        targets.append(command.branch or place.branch(git_directory(command)))
    return _names_a_branch(branches, targets)


def deletes_branch(branches: list[str], command: Command, place: Place) -> bool:
    """Whether it deletes one of these branches, here or on a remote."""
    subcommand, *words = positionals(command) or [""]
    if subcommand == "branch":
        return has_any(command, "-D") and _names_a_branch(branches, words)
    refspecs = [refspec.lstrip("+") for refspec in _refspecs(command)]
    if not has_any(command, "-d", "--delete"):
        refspecs = [refspec[1:] for refspec in refspecs if refspec.startswith(":")]
    return _names_a_branch(branches, refspecs)


def _is_push(command: Command) -> bool:
    return positionals(command)[:1] == ["push"]


def _refspecs(command: Command) -> list[str]:
    if not _is_push(command):
        return []
    return positionals(command)[1 if has_any(command, "--repo") else 2 :]


def _names_a_branch(branches: list[str], refs: list[str]) -> bool:
    names = {ref.removeprefix("refs/").removeprefix("heads/") for ref in refs}
    # A refspec can be a glob too.
    return any(globs.match(b, name) or globs.match(name, b) for b in branches for name in names)
