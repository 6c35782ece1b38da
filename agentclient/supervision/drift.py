"""Whether the files that a conversation changed are those that it was asked about."""

from __future__ import annotations

from agentclient.engine.path_globs import Anchors, MatchablePath
from agentclient.supervision.steps import is_test, relative_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.engine.place import Place
    from agentclient.supervision.journal import Note

    Areas = dict[str, list[str]]

ON_TRACK, DRIFTED, UNKNOWN = "on-track", "drifted", "unknown"
_MAX_PROMPT = 20_000
_MAX_WORDS = 50
_SEPARATORS = str.maketrans(dict.fromkeys("`'\"()[]{}<>,;!?*@", " ") | {"\\": "/"})
# Any change may rightly bring these along.
_COMPANIONS = (".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml", ".gitignore", ".log")
_MANIFESTS = ("package.json", "pyproject.toml", "cargo.toml", "go.mod", "go.sum", "gemfile")


def goal(prompt: str, attached: list[str], areas: Areas, place: Place) -> Note:
    """The paths and the areas that a prompt names. Nothing else of it is kept."""
    words = [word.rstrip(".:") for word in prompt[:_MAX_PROMPT].translate(_SEPARATORS).split()]
    paths = [
        relative_path(word, place).partition(":")[0].removeprefix("./").rstrip("/")
        for word in (*map(place.resolve, attached), *words)
        if ("/" in word or "." in word) and "://" not in word and len(word) <= 200
    ]
    mentioned = {word.lower() for word in words}
    return {
        "kind": "prompt",
        "words": [*dict.fromkeys(filter(None, paths))][:_MAX_WORDS],
        "areas": [name for name in areas if name.lower() in mentioned],
    }


def judge(notes: list[Note], areas: Areas, place: Place) -> tuple[str, list[str], list[str]]:
    """The verdict, the files that strayed, and what the goal named."""
    changed = [
        path for path in _values(notes, "files") if _is_inside(path) and not _is_companion(path)
    ]
    named = [
        path for word in _values(notes, "words") for path in _paths_named_by(word, changed, place)
    ]
    anchors = Anchors(place)

    def areas_of(path: str) -> set[str]:
        subject = MatchablePath(_absolute(path, place), anchors, recursive=True)
        return {name for name, patterns in areas.items() if subject.matches(patterns)}

    asked = [name for name in _values(notes, "areas") if name in areas]
    if not changed or not (named or asked):
        return UNKNOWN, [], []
    allowed = set(asked).union(*map(areas_of, named))
    folders = [p if place.is_dir(_absolute(p, place)) else p.rpartition("/")[0] for p in named]
    outside = [
        path
        for path in changed
        if not any(_lies_in(path, folder) for folder in folders) and not areas_of(path) & allowed
    ]
    # A change often needs a line or two elsewhere. In an area of its own, even one is a step out.
    strayed = outside if 2 * len(outside) > len(changed) else [*filter(areas_of, outside)]
    return DRIFTED if strayed else ON_TRACK, strayed, [*named, *asked]


def _values(notes: list[Note], field: str) -> list[str]:
    return [*{name: None for note in notes for name in note.get(field, ())}]


def _paths_named_by(word: str, changed: list[str], place: Place) -> list[str]:
    """Return the files that a word of the prompt refers to.

    `Node.js` and `and/or` name no file. Nor does a failing test say where its cause lies.
    """
    if not _is_inside(word) or _is_companion(word) or is_test(word + "/"):
        return []
    if place.exists(_absolute(word, place)):
        return [word]
    return [path for path in changed if f"/{path}".endswith(f"/{word}")]


def _absolute(path: str, place: Place) -> str:
    choices = [f"{root}/{path}" for root in place.roots or [place.cwd]]
    return next(filter(place.exists, choices), choices[0])


def _is_inside(path: str) -> bool:
    return not path.startswith(("/", "~", "..")) and path[1:2] != ":"


def _is_companion(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return is_test(path) or name.endswith(_COMPANIONS) or name in _MANIFESTS


def _lies_in(path: str, folder: str) -> bool:
    return path.startswith(folder + "/") if folder else "/" not in path
