"""The packs: rules in the policy language. Each version of one is a file `NAME.VERSION.yaml`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any

from policyhub.authoring import document
from policyhub.authoring.format import PACK_RULE
from policyhub.authoring.kinds import KINDS
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.shapes import Many, PackVersion, Record, Table, Text

_FOLDER = resources.files(__name__)
_OPTION = Record(
    {"default": (Many(Text(), empty=True), ""), "description": (Text(), "")},
    required=["default", "description"],
)
_FILE = Record(
    {
        "title": (Text(), ""),
        "description": (Text(), ""),
        "changes": (Many(Text()), ""),
        "options": (Table(_OPTION), ""),
        "rules": (Many(PACK_RULE), ""),
    },
    required=["description", "rules"],
)
# A version that gives only the rules that it replaces or adds.
_EXTENSION = Record(
    {"extends": (PackVersion(), "")} | {key: _FILE.fields[key] for key in ("changes", "rules")},
    required=["extends", "changes", "rules"],
)


@dataclass(frozen=True)
class Option:
    description: str
    default: list[str]


@dataclass(frozen=True)
class Pack:
    name: str
    version: int
    title: str
    description: str
    changes: list[str]  # what is new since the version before, in sentences
    options: dict[str, Option]
    written: list[dict[str, Any]]

    @property
    def rule_ids(self) -> list[str]:
        return [rule["id"] for rule in self.written]

    def short_id(self, written: str) -> str:
        """A rule's id as the pack has it. An author may put the pack's name before it."""
        return written.removeprefix(f"{self.name}.")

    def ids_among(self, written: Iterable[str | None]) -> set[str]:
        return {self.short_id(it) for it in written if it}

    def rule(self, written_id: str) -> dict[str, Any]:
        """One of its rules, with the options not filled in."""
        return self.written[self.rule_ids.index(self.short_id(written_id))]

    def rules(self, chosen: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Its rules as an author would have written them, with the chosen options filled in."""
        values = {f"${name}": chosen.get(name, it.default) for name, it in self.options.items()}
        rules = []
        for written in self.written:
            rule = dict(written)
            kind = next(kind for kind in KINDS if kind in rule)
            rule[kind] = _fill(rule[kind], values)
            unless = _fill(rule.get("unless", []), values)
            rule["unless"] = [matcher for matcher in unless if _can_match(matcher)]
            if _can_match(rule[kind]):
                rules.append(rule)
        return rules


@cache
def _files() -> list[tuple[str, int]]:
    parts = (file.name.split(".") for file in _FOLDER.iterdir())
    return sorted((it[0], int(it[1])) for it in parts if it[-1] == "yaml")


def names() -> list[str]:
    return list(dict.fromkeys(name for name, _ in _files()))


def versions(name: str) -> list[int]:
    """A pack's versions, the oldest first."""
    return [version for each, version in _files() if each == name]


def newest(name: str) -> int:
    return versions(name)[-1]


def every_version(name: str) -> list[Pack]:
    return [load(name, version) for version in versions(name)]


def changes(name: str, since: int, until: int | None = None) -> list[str]:
    """What is new after one version, up to another or else the newest."""
    later = [it for it in versions(name) if since < it <= (until or it)]
    return [change for version in later for change in load(name, version).changes]


def load(name: str, version: int | None = None) -> Pack:
    """One version of a pack, or else its newest."""
    return _load(name, version or newest(name))


@cache
def _load(name: str, version: int) -> Pack:
    file = f"{name}.{version}.yaml"
    root = document.parse(_FOLDER.joinpath(file).read_text("utf-8"))
    assert isinstance(root.value, dict)
    # Keys that start with x- only hold anchors.
    root.value = {key: node for key, node in root.value.items() if not key.startswith("x-")}
    log = ProblemLog(root)
    found = (_EXTENSION if "extends" in root.value else _FILE).read(root, (), log)
    if found is None or log.errors:
        raise ValueError("\n".join(f"{file}, {error}" for error in log.errors))
    changes = [change.strip() for change in found.get("changes", [])]
    if "extends" in found:
        base = _load(name, found["extends"])
        by_id = {rule["id"]: rule for rule in (*base.written, *found["rules"])}
        return replace(base, version=version, changes=changes, written=[*by_id.values()])
    return Pack(
        name=name,
        version=version,
        title=found.get("title", name.replace("-", " ").capitalize()),
        description=found["description"].strip(),
        changes=changes,
        options={key: Option(**option) for key, option in found.get("options", {}).items()},
        written=found["rules"],
    )


def _fill(value: Any, options: dict[str, list[str]]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, options) for key, item in value.items()}
    if isinstance(value, list):
        spliced = (options.get(it, [it]) if isinstance(it, str) else [it] for it in value)
        return [it if isinstance(it, str) else _fill(it, options) for its in spliced for it in its]
    return list(options[value]) if isinstance(value, str) and value in options else value


def _can_match(matcher: dict[str, Any]) -> bool:
    return [] not in matcher.values() and [] not in matcher.get("args", ())
