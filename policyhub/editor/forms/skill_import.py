"""The form that takes a skill's folder from a browser."""

import json
from typing import Any

from django import forms

from policyhub.authoring import skill_folders, skills
from policyhub.editor.forms.fields import ManyFilesInput


class SkillImportForm(forms.Form):
    folder = forms.Field(
        widget=ManyFilesInput(
            {
                "webkitdirectory": True,
                "data-clutter": json.dumps(skill_folders.CLUTTER),
                "data-max-files": skills.MAX_FILES,
                "data-max-bytes": skills.MAX_FILE_BYTES,
                "data-too-many": skill_folders.TOO_MANY,
            }
        ),
        help_text="The one that holds SKILL.md. Hidden, binary and very large files are left out.",
    )
    # Django keeps only an upload's base name, so the page's script lists their paths, in order.
    paths = forms.JSONField(widget=forms.HiddenInput, required=False)
    replace = forms.BooleanField(label="Replace a skill of the same name", required=False)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        uploads, paths = given.get("folder", []), given.get("paths")
        is_listed = isinstance(paths, list) and all(isinstance(it, str) for it in paths)
        if uploads and not (is_listed and len(given["paths"]) == len(uploads)):
            raise forms.ValidationError(
                "The browser did not say where in the folder each file is. Choose the folder "
                "again with JavaScript on, or use `policyhub policy import`."
            )
        return given

    def imported(self) -> skill_folders.ImportedSkill:
        uploads = zip(self.cleaned_data["paths"], self.cleaned_data["folder"], strict=True)
        return skill_folders.from_uploads(
            {path: upload.read(skills.MAX_FILE_BYTES + 1) for path, upload in uploads}
        )
