"""The gate's own two rules, which hold under any policy and which no exemption lifts.

Only the developer may answer an ask. So an agent may neither run `policyhub-agent allow` nor change
the folders in which that keeps its questions and passes.
"""

from __future__ import annotations

from agentclient.engine import built_in, globs
from agentclient.engine.built_in import COMMAND_RULE, STORE_RULE
from agentclient.engine.verdict import Hit
from agentclient.errors import LimitError
from agentclient.machine import Machine
from agentclient.shell import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import Action
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.place import Place
    from agentclient.shell.commands import Command

_CLIENTS = (
    "policyhub-agent",
    "agentclient.cli",
    "agentclient.cli.main",
    "agentclient.cli.__main__",
)
_CLIENT_FILES = ("agentclient/cli", "agentclient/cli/__main__.py", "agentclient/cli/main.py")
# How the store's paths end, on any system and under any root: the client's folder, and the rest.
_STORES = [
    (top.split("/"), [*between, name])
    for top, *between in (
        ("var/lib/policyhub",),
        ("application support/policyhub", "state"),
        ("programdata/policyhub",),
        (".policyhub", "state"),
    )
    for name in ("asks", "passes")
]
# Their arguments are text to show, search for or store.
_MENTIONING = frozenset(
    "echo printf print grep egrep fgrep rg ag ack git gh glab man which whereis type test [ [[ "
    "sed awk cat ls logger write-host write-output select-string findstr get-help".split()
)
# They take a command line as text, or type it into a terminal.
_DRIVING = frozenset(
    "expect tclsh script screen tmux zellij byobu socat dtach abduco empty faketty ptyrun rlwrap "
    "osascript xdotool ydotool xterm gnome-terminal konsole x-terminal-emulator kitty alacritty "
    "wezterm wt conhost winpty start start-process at batch".split()
)
_STARTING_CALLS = ("pty", "spawn", "exec", "system", "popen", "subprocess", "run_module")
# They can reach the store from the folder that holds it, or through a link, and `effects.files`
# does not report that.
_LINKING = frozenset(
    "ln link mklink junction fsutil new-item mkdir md install mount bindfs unzip 7z cpio patch "
    "sqlite3 icacls takeown subst expand-archive".split()
)
# They only look at a path. Any other program that is given one in the store may change it.
_LOOKING = _MENTIONING | frozenset(
    "cd pushd dir tree du df stat file wc find fd lsof realpath readlink dirname basename "
    "policyhub-agent set-location push-location get-childitem get-item get-acl test-path "
    "resolve-path join-path".split()
)
_PUNCTUATION = str.maketrans(dict.fromkeys("|&;<>(){}[]$`'\"=,:!\0", " "))
_QUOTES = str.maketrans("", "", "'\"`^")
_MAX_OPTIONS = 12
_MAX_LINKS = 1_000  # Past so many paths in one action, only their folders are tested for links.


def hits(policy: Compiled, action: Action, place: Place) -> list[Hit]:
    """The hits of these rules. They come after all of the policy's, in its order of rules."""
    found: dict[str, Hit] = {}
    for name, subject, script in _offences(action, place):
        if name not in found:
            found[name] = hit = _hit(policy, name, script or subject)
            hit.in_script = subject if script else ""
    return [*found.values()]


def _hit(policy: Compiled, name: str, subject: str) -> Hit:
    rule = built_in.rule(name, "shell" if name == COMMAND_RULE else "file", {}, "critical")
    origin = built_in.origin(next((it["contact"] for it in policy.origins if it["contact"]), ""))
    return Hit(len(policy.data["rules"]) + (name == STORE_RULE), rule, origin, subject)


def _offences(action: Action, place: Place) -> Iterator[tuple[str, str, str]]:
    """Each rule that is broken, with what breaks it and any script in which that stands."""
    store = _Store(place)
    for file in action.files:
        path = place.resolve(file.path)
        if file.access != "read" and store.is_changed_by(path, file.access, file.recursive):
            yield STORE_RULE, path, ""
    if action.command is None:
        return
    try:
        analysis = place.analyse(action.command, action.dialect)
        commands, unchecked = analysis.commands, analysis.unparsed
    except LimitError:
        commands, unchecked = [], [action.command]
    for command in commands:
        if _runs_allow(command):
            yield COMMAND_RULE, " ".join((command.program, *command.args)), command.script
        if path := store.changed_by(command):
            yield STORE_RULE, path, command.script
    for text in unchecked:
        if _spells_allow(text):
            yield COMMAND_RULE, "policyhub-agent allow", ""
        if path := store.spelt_in(text):
            yield STORE_RULE, path, ""


def _runs_allow(command: Command) -> bool:
    program, args = command.program.lower(), command.args
    if program in _MENTIONING:
        return False
    if _is_client(program):
        return _is_allow(args)
    # Under another name, or one that only the shell knows, it still takes a reference.
    if _is_allow(args) and (UNKNOWN in program or _is_reference(args[-1])):
        return args[-2:-1] == ["allow"]
    if command.language and command.code:
        code = command.code.lower()
        if "agentclient.cli" in code and ("allow" in args or "allow" in _words(code)):
            return True
        if any(call in code for call in _STARTING_CALLS) and _spells_allow(code):
            return True
    if program in _DRIVING:
        return _spells_allow(" ".join((*args, command.stdin or "")))
    return _holds_allow(args)  # behind a wrapper that the analysis does not know


def _is_client(word: str) -> bool:
    word = word.lower().replace("\\", "/")
    name = word.rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    if name.startswith("policyh") and globs.is_glob(name):
        return globs.match(name, _CLIENTS[0])
    return name.removeprefix("-m") in _CLIENTS or word.endswith(_CLIENT_FILES)


def _is_allow(args: list[str]) -> bool:
    """Whether these are the client's arguments for `allow`, and not for its help."""
    at = 0
    while at < min(len(args), _MAX_OPTIONS) and args[at].startswith(("-", UNKNOWN)):
        if args[at] in ("-h", "--help", "--version"):
            return False
        at += 2 if args[at] in ("--root", "--os") else 1
    rest = args[at + 1 : at + 3]
    return args[at : at + 1] == ["allow"] and not ({"-h", "--help"} & {*rest} and "--" not in rest)


def _is_reference(word: str) -> bool:
    return len(word) == 8 and not word.lower().strip("0123456789abcdef")


def _holds_allow(words: list[str]) -> bool:
    """Whether the client's name and `allow` stand among these words, and not as a mention."""
    for at, word in enumerate(words if "allow" in words else ()):
        if word in _MENTIONING:
            return False
        if _is_client(word) and _is_allow(words[at + 1 : at + _MAX_OPTIONS + 4]):
            return True
    return False


def _spells_allow(text: str) -> bool:
    """Whether text that cannot be analysed has the words of the command."""
    text = text.lower()
    for spelling in (text.replace("\\", " "), text.translate(_QUOTES).replace("\\", "")):
        words = [word for word in _words(spelling) if word not in _MENTIONING and word != "space"]
        if _holds_allow(words):
            return True
    return False


def _words(text: str) -> list[str]:
    return text.translate(_PUNCTUATION).split()


class _Store:
    """Tells the paths that reach the store."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._seen: dict[tuple[str, str, bool], bool] = {}
        # The state folder may itself be a link.
        state = place.real(place.system_path(Machine(place.os).state_dir)).lower().split("/")[1:]
        self._stores = [*_STORES, (state, ["asks"]), (state, ["passes"])]

    def changed_by(self, command: Command) -> str:
        """A path by which the command changes the store or links to it, or nothing."""
        from agentclient.shell import effects, options

        uses = effects.files(command)
        for use in uses:
            if use.access != "read" and self.is_changed_by(use.path, use.access, use.recursive):
                return use.path
        program = command.program.lower()
        links = program == "cp" and options.has_any(
            command, "-l", "-s", "--link", "--symbolic-link"
        )
        words, known = command.args, set()
        if not (links or program in _LINKING or command.language or "-delete" in words):
            words = [] if program in _LOOKING else [*filter(_may_be_in_store, words)]
            known = {use.path for use in uses}
        for word in words:
            word = word.partition("=")[2] if word.startswith("-") else word
            path = command.resolve(word)
            is_path = word not in ("", command.code) and path not in known
            if is_path and self.is_changed_by(path, "write", recursive=False):
                return path
        if program.endswith("awk"):
            return self.spelt_in(" ".join(word.partition(">")[2] for word in command.args))
        if command.language and (path := self.spelt_in(command.code or "")):
            # Not every call that copies, moves or links is known, so only a known read passes.
            is_read = any(self.is_changed_by(use.path, "write", recursive=False) for use in uses)
            return "" if is_read or "listdir" in (command.code or "") else path
        return ""

    def is_changed_by(self, path: str, access: str, recursive: bool) -> bool:
        key = path, access, recursive
        if key not in self._seen:
            folder, _, name = path.rpartition("/")
            # Deleting a link leaves what it points to alone.
            follows = access != "delete" and len(self._seen) < _MAX_LINKS
            real = self._place.real(path) if follows else f"{self._place.real(folder)}/{name}"
            self._seen[key] = any(self._reaches(it, recursive) for it in {path, real})
        return self._seen[key]

    def _reaches(self, path: str, recursive: bool) -> bool:
        """Whether the path is in the store, or is one of the client's folders that hold it."""
        names = path.lower().split("/")
        starts = {name[:3] for name in names}
        for top, rest in (store for store in self._stores if store[0][-1][:3] in starts):
            for at in (at for at, name in enumerate(names) if _names_the_client(name, top[-1])):
                below = names[at + 1 : at + 1 + len(rest)]
                if (
                    at + 1 >= len(top)
                    and all(map(_could_be, names[at + 1 - len(top) : at], top))
                    and all(map(_could_be, below, rest))
                    and (recursive or len(below) >= len(rest) - 1)
                ):
                    return True
        return False

    def spelt_in(self, text: str) -> str:
        """The end of the store's path, if text that cannot be analysed has it."""
        text = text.lower().translate(_QUOTES).replace("\\\\", "/").replace("\\", "/")
        return next(filter(text.__contains__, ("/".join(a + b) for a, b in self._stores)), "")


def _may_be_in_store(word: str) -> bool:
    """Whether the word names one of the store's folders, as a path and not in a sentence."""
    word = word.lower().replace("\\", "/")
    return ("asks" in word or "passes" in word) and " " not in word.partition("/")[0]


def _names_the_client(name: str, wanted: str) -> bool:
    """Whether a folder's name is the client's. A bare `*` says nothing of that."""
    return name == wanted or (name[:3] == wanted[:3] and _could_be(name, wanted))


def _could_be(name: str, wanted: str) -> bool:
    return name == wanted or globs.match(name.replace(UNKNOWN, "*"), wanted)
