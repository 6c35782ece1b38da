"""Starting a set from a template, or from a hooks.json."""

import json

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

from policyhub.authoring import templates
from policyhub.authoring.document import MAX_BYTES
from policyhub.policies.models import PolicySet
from tests.support.pages import Form, text_of


def start(client, **typed):
    return Form(client, "/new-set/", "Create draft").send(**typed)


def upload(client, commands, *scripts):
    hooks = json.dumps({"version": 1, "hooks": {"stop": [{"command": it} for it in commands]}})
    return Form(client, "/new-set/import/", "Import as a draft").send(
        name="old",
        file=SimpleUploadedFile("hooks.json", hooks.encode()),
        scripts=[SimpleUploadedFile(*script) for script in scripts],
    )


def test_a_template_is_copied_with_only_its_name_changed(author):
    start(author, name="ours", template="approved-models")
    template = templates.load("approved-models").text
    assert PolicySet.objects.get().draft == template.replace("name: approved-models", "name: ours")


def test_an_empty_set_has_what_the_format_requires(author):
    assert "Ready to publish" in text_of(start(author, name="ours", template=""))


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ({"name": "Ours"}, "lower-case"),
        ({"name": "base"}, "already a set named base"),
        ({"name": "ours", "template": "../packs/git"}, "There is no template"),
    ],
)
def test_a_bad_name_or_template_makes_and_changes_nothing(author, draft, typed, error):
    assert error in text_of(start(author, **typed))
    assert [it.draft for it in PolicySet.objects.all()] == [draft.HEAD]


def test_an_import_carries_its_scripts_and_names_those_that_are_missing(author):
    page = upload(
        author, ["./a.sh", *(f"./lost{n}.sh" for n in range(6))], ("a.sh", b"#!/bin/sh\n")
    )
    assert yaml.safe_load(PolicySet.objects.get().draft)["scripts"] == {"a.sh": "#!/bin/sh\n"}
    assert "lost0.sh" in page.text and "More notes are at the top" in page.text


def test_scripts_past_the_size_of_a_set_make_no_draft(author):
    page = upload(author, ["./a.sh"], ("a.sh", b"#" * (MAX_BYTES + 1)))
    assert "limited to 2 MB" in text_of(page)
    assert not PolicySet.objects.exists()
