"""What the forms for the parts of a draft have in common."""

import hashlib
import json
import re
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict

from policyhub.authoring import data_paths
from policyhub.authoring.kinds import KINDS
from policyhub.authoring.problems import Path
from policyhub.authoring.shapes import Shape
from policyhub.editor.forms.fields import Value, as_text, for_shape


@dataclass
class FieldGroup:
    title: str
    help: str = ""
    folded: bool = False
    fields: list[forms.BoundField] = field(default_factory=list)

    @property
    def in_use(self) -> bool:
        telling = (it for it in self.fields if getattr(it.field, "unfolds", True))
        return any(it.value() for it in telling) or any(it.errors for it in self.fields)


def fingerprint(part: Any) -> str:
    return hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:32]


def identity(part: dict[str, Any]) -> str:
    """A rule's id or a script's name. Empty for an entry that is known by its content alone."""
    return as_text(part.get("id", part.get("name")))


class PartForm(forms.Form):
    """Edits one part of a draft. It writes only changed fields, so the rest stay as typed."""

    noun: ClassVar[str]
    lead: ClassVar[str] = ""
    key: ClassVar[str] = ""  # for entries of a list: the list's key in the set
    owns: ClassVar[tuple[str, ...]] = ()  # otherwise: the keys of the set that the form edits
    kinds: ClassVar[dict[str, str]] = {}  # the sorts of entry, each with its label

    # The part as the person saw it. Others may edit the rest of the draft meanwhile.
    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    was = forms.CharField(widget=forms.HiddenInput, required=False)  # its id or name then

    def __init__(
        self,
        post: QueryDict | None,
        draft: dict[str, Any],
        path: Path | None,
        kind: str = "",
        unused_packs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(post, use_required_attribute=False)
        self.draft = draft
        self.unused_packs = unused_packs or {}
        self.path = path  # None for a new entry
        self.part = {} if path is None else self.part_at(draft, path)
        known = [name for name in self.kinds if name in self.part] or [kind]
        self.kind = known[0] if known[0] in self.kinds else next(iter(self.kinds), "")
        self.initial.update(seen=fingerprint(self.part), was=identity(self.part))
        self.groups: list[FieldGroup] = []
        self._paths: dict[str, Path] = {}
        self.build()

    @classmethod
    def entries(cls, draft: dict[str, Any]) -> list[Path]:
        if cls.owns:
            return [()]
        return [(cls.key, index) for index in range(len(data_paths.as_list(draft.get(cls.key))))]

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        if cls.owns:
            return {key: draft[key] for key in cls.owns if key in draft}
        return data_paths.as_map(data_paths.get(draft, path))

    def build(self) -> None:
        raise NotImplementedError

    def current(self, name: str) -> Any:
        """A field's value as it was sent or, before that, as it is stored."""
        return self.cleaned_data.get(name) if self.is_bound else self.part.get(name)

    def graded_as(self, set_name: str) -> list[str]:
        """The ids under which the part's grades are reported."""
        return [f"{set_name}/{self.current('id')}"]

    def group(self, title: str = "", help: str = "", *, folded: bool = False) -> None:
        self.groups.append(FieldGroup(title, help, folded))

    def add(
        self,
        path: Path,
        label: str,
        described: tuple[Shape, str] | str,
        control: Value | None = None,
        *,
        required: bool = False,
    ) -> None:
        """A field for the value at `path`. The format's own shape and words describe it."""
        shape, text = (None, described) if isinstance(described, str) else described
        control = control or (for_shape(shape) if shape else Value())
        text = re.sub(r"^(With|At|For) [^:]*(: prompt`)?: (.)", lambda m: m[3].upper(), text)
        control.label, control.required = label, required
        control.help_text = f"{text} {control.hint}".strip()
        control.initial = control.shown(data_paths.get(self.part, path))
        name = "-".join(map(str, path))
        self.fields[name], self._paths[name] = control, path
        self.groups[-1].fields.append(self[name])

    def matcher(self, kind: str, path: Path) -> None:
        """The fields for a matcher of this kind of rule, at `path`."""
        for name, described in KINDS[kind].fields.items():
            label = described.label or name.replace("_", " ").capitalize()
            self.add((*path, name), label, (described.shape, described.description))

    def edited(self) -> dict[str, Any]:
        """The part with the changed fields applied."""
        part = deepcopy(self.part)
        for name, path in self._paths.items():
            value = self.cleaned_data.get(name)
            if name in self.errors or self._unchanged(name, value):
                continue
            if value is None:
                # An emptied item of a list stays, so that the later ones keep their indexes.
                data_paths.drop(part, path, keep=len(path))
            else:
                data_paths.put(part, path, value)
        return part

    def _unchanged(self, name: str, value: Any) -> bool:
        control = self.fields[name]
        initial = control.initial
        if isinstance(control.widget, forms.TextInput):
            initial = initial.replace("\n", "")  # as a browser shows it
        try:
            return bool(control.to_python(initial) == value)
        except forms.ValidationError:
            return False

    def write(self, draft: dict[str, Any]) -> None:
        self.store(draft, self.edited())

    def store(self, draft: dict[str, Any], part: dict[str, Any]) -> None:
        """Puts the edited part into the draft."""
        if not self.owns:
            data_paths.put(draft, self.path or (self.key, len(self.entries(draft))), part)
        for key in self.owns:
            if key in part:
                draft[key] = part[key]
            else:
                draft.pop(key, None)
