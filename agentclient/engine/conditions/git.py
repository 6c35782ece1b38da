"""Conditions on what a git command does to branches and files."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.shell import paths
from agentclient.shell.effects.destinations import git_directory
from agentclient.shell.options import flag_values, has_any, of, positionals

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
    return ("." in word and place.exists(path) and not place.is_dir(path)) == wanted


def in_scratch_repository(scratch: list[str], command: Command, place: Place) -> bool:
    """Whether it works inside one of these folders, even if a variable is empty or a `cd` fails."""
    from agentclient.engine.conditions.folders import after_mishaps, folders_of, located

    folders = folders_of(command, place, scratch)

    def is_scratch(git: Command) -> bool:
        words, directory = positionals(git), git_directory(git)
        if words[:2] == ["worktree", "remove"] and words[2:]:
            directory = paths.resolve(words[2], directory, git.os, git.home)
        path = located(f"{directory}/.git", git, place)[:-1]
        is_moved = has_any(git, "--git-dir", "--work-tree") or {"GIT_DIR", "GIT_WORK_TREE"} & {
            *git.env
        }
        return folders.is_scratch(path) and not folders.in_workspace(path) and not is_moved

    def stays_in_scratch() -> bool:
        others = after_mishaps(command, place)
        return all(is_scratch(it) for it in others if positionals(it)[:1] == subcommand)

    subcommand = positionals(command)[:1]
    key = (in_scratch_repository, *subcommand, *scratch)
    return is_scratch(command) and command.once(key, stays_in_scratch)


def names_whole_tree(wanted: bool, command: Command, place: Place) -> bool:
    """Whether its paths take in the whole work tree or current folder, as no path at all does."""
    directory, words = git_directory(command), positionals(command)[1:]
    if positionals(command)[:1] in (["worktree"], ["submodule"]):  # These name other work trees.
        return not wanted
    whole = [directory, *place.roots]

    def is_whole(word: str) -> bool:
        if word.startswith((":!", ":^", ":(exclude")) or not word.removeprefix(":(top)").strip(
            ":/.*"
        ):
            return True
        path = paths.resolve(word.removesuffix("/*"), directory, command.os, command.home)
        return any(place.within(folder, path) for folder in whole)

    is_listed = has_any(command, "--pathspec-from-file")
    return ((not words and not is_listed) or any(map(is_whole, words))) == wanted


def sets_git_config(settings: list[str], command: Command, place: Place) -> bool:
    """Whether it sets one of these, each `key=glob` in lower case, for this call or for good."""
    env, words = command.env, positionals(command)
    given = [flag.value or "" for flag in of(command).named("-c") if not flag.after]
    given += [it.partition("=")[0] + "=" for it in flag_values(command, "--config-env")]
    given += env.get("GIT_CONFIG_PARAMETERS", "").replace("'", "").split()
    given += [
        f"{key}={env.get(name.replace('_KEY_', '_VALUE_'), '')}"
        for name, key in env.items()
        if name.startswith("GIT_CONFIG_KEY_")
    ]
    if words[:1] == ["config"] and not has_any(command, "--get", "--get-all", "--unset"):
        given = (
            ["=".join(words[-2:])] if len(words) > 2 and words[1] not in ("get", "unset") else []
        )
    return any(globs.match_any(settings, setting) for setting in given)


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
        is_forced = has_any(command, "-d", "--delete") and has_any(command, "-f", "--force")
        return (is_forced or has_any(command, "-D")) and _names_a_branch(branches, words)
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
