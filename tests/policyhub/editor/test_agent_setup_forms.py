"""The forms for agent settings, MCP servers and skills, and the upload of a skill's folder."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.pages import Form, text_of

EDIT = "/sets/base/edit/"
SKILL = "---\nname: notes\ndescription: Writes release notes.\n---\n"


def test_the_settings_keep_their_comments_and_show_their_grades(author, draft):
    draft.holds("agent_settings:\n  # Ours\n  codex_workspaces: [a]  # sales\n")
    page = Form(author, f"{EDIT}agent-settings/", "Save agent settings").send(
        bypass_permissions="on"
    )
    kept = "agent_settings:\n  # Ours\n  codex_workspaces: [a]  # sales\n"
    assert draft.body == f"{kept}  bypass_permissions: false\n"
    assert "bypass_permissions false enforced in" in text_of(page)
    form = Form(author, f"{EDIT}agent-settings/", "Save agent settings")
    assert "Cursor none Set this in Cursor's dashboard." in text_of(form.page)
    form.send(bypass_permissions=None, codex_workspaces="")
    assert draft.body == ""


def test_a_server_is_renamed_with_its_comment_and_takes_no_other_name(author, draft):
    draft.holds("mcp_servers:\n  # Jira\n  a: {url: 'https://a/'}\n  b: {command: b}  # local\n")
    taken = Form(author, f"{EDIT}mcp-servers/1/", "Save server").send(name="b")
    assert "already has a server of this name" in text_of(taken)
    Form(author, f"{EDIT}mcp-servers/1/", "Save server").send(name="c", url="https://c/")
    assert "  # Jira\n  c:" in draft.body and "b: {command: b}  # local\n" in draft.body
    new = Form(author, f"{EDIT}mcp-servers/?kind=command", "Save server")
    assert "is not pinned" in text_of(new.send(name="d", command="npx", args="-y d 'e f'"))
    Form(author, f"{EDIT}mcp-servers/2/", "Remove").send()
    assert draft.data["mcp_servers"] == {
        "c": {"url": "https://c/"},
        "d": {"command": "npx", "args": ["-y", "d", "e f"]},
    }


def test_a_skills_files_are_added_and_removed_and_the_others_stay_as_they_are(author, draft):
    files = (
        '    SKILL.md: Old\n    a.txt: "\\n a\\r\\n\\n"  # kept\n    b.txt: b\n    empty.py: ""\n'
    )
    draft.holds(f"skills:\n  notes:\n{files}")
    form = Form(author, f"{EDIT}skills/1/", "Save skill")
    assert "already has a file" in text_of(form.send({"files-3-path": "a.txt"}))
    assert "Give the file's path" in text_of(form.send({"files-1-path": ""}))
    removed, added = {"files-1-path": "", "files-1-text": ""}, {"files-3-path": "c/d.md"}
    form.send(removed | added, text=SKILL.replace("\n", "\r\n"))
    assert draft.data["skills"] == {
        "notes": {"SKILL.md": SKILL, "a.txt": "\n a\r\n\n", "empty.py": "", "c/d.md": ""}
    }
    assert "# kept" in draft.body


def test_saving_over_a_colleagues_skill_loses_none_of_what_was_typed(author, draft):
    draft.holds("skills: {notes: {SKILL.md: a, b.txt: b, c.txt: c}}\n")
    form = Form(author, f"{EDIT}skills/1/", "Save skill")
    draft.holds("skills: {notes: {SKILL.md: theirs}}\n")
    conflict = form.send({"files-2-path": "d.txt", "files-2-text": "d"})
    assert "Not saved." in text_of(conflict)
    Form(author, conflict, "Save mine instead").send()
    assert list(draft.data["skills"]["notes"]) == ["SKILL.md", "b.txt", "c.txt", "d.txt"]


def test_an_uploaded_folder_replaces_a_skill_only_when_asked(author, console, draft):
    def upload(files, **more):
        folder = [SimpleUploadedFile("file", data) for data in files.values()]
        form = Form(author, f"{EDIT}skills/import/", "Import skill")
        return text_of(form.send({"folder": folder, "paths": json.dumps([*files])} | more))

    files = {"x/SKILL.md": SKILL.encode(), "x/a/b.md": b"b\r\n", "x/logo.png": b"\x89\0"}
    assert "did not say where" in upload(files, paths="")
    assert "SKILL.md is missing" in upload({"x/a.md": b"a"})
    assert '"x/logo.png" is not UTF-8 text, so it was left out.' in upload(files)
    assert draft.data["skills"] == {"notes": {"SKILL.md": SKILL, "a/b.md": "b\n"}}
    del files["x/a/b.md"]
    assert "already has the skill notes" in upload(files)
    upload(files, replace="on")
    assert draft.data["skills"] == {"notes": {"SKILL.md": SKILL}}
    assert console("auditor").post(f"{EDIT}skills/import/").status_code == 403
