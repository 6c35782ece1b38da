"""The two ways to start a set."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from agentclient.policy.selection import LAYERS
from policyhub.authoring import hook_scripts, importer
from policyhub.authoring.document import MAX_BYTES
from policyhub.editor.forms.fields import Lines, ManyFilesInput

_NAME_HELP = "Such as baseline. It is part of every rule's id, so it cannot be changed later."


class TemplateForm(forms.Form):
    name = forms.CharField(help_text=_NAME_HELP)
    template = forms.CharField(required=False)


class _ManyFiles(forms.Field):
    widget = ManyFilesInput

    def to_python(self, value: Any) -> dict[str, bytes]:
        uploads: list[UploadedFile] = value or []
        if sum(upload.size or 0 for upload in uploads) > MAX_BYTES:
            raise forms.ValidationError("A set is limited to 2 MB, with its scripts.")
        files: dict[str, bytes] = {}
        for upload in uploads:
            data = upload.read()
            if files.setdefault(upload.name or "", data) != data:
                raise forms.ValidationError(
                    f"Two different files are named {upload.name}, and a browser does not send "
                    "their folders. Rename one, in the hooks.json too, or use the command line."
                )
        return files


class ImportForm(forms.Form):
    file = forms.FileField(label="hooks.json")
    scripts = _ManyFiles(
        required=False,
        help_text="The files that its commands run, and those that they load. "
        "They are signed with the set.",
    )
    name = forms.CharField(help_text=_NAME_HELP)
    layer = forms.ChoiceField(choices=[(layer, layer) for layer in LAYERS])
    repos = Lines(
        label="Repositories",
        required=False,
        help_text="For the project layer: one on each line, as host/path.",
    )
    repair = forms.BooleanField(
        label="Repair what would make Cursor drop the file",
        required=False,
        help_text="Clear mistakes are mended and other bad entries left out, each with a note.",
    )

    def imported(self) -> importer.Imported:
        given = self.cleaned_data
        return importer.import_hooks(
            given["file"].read(importer.MAX_FILE + 1),
            hook_scripts.among(given["scripts"]),
            name=given["name"],
            layer=given["layer"],
            repos=given["repos"] or (),
            repair=given["repair"],
            uploaded=given["scripts"],
        )
