import json
import subprocess
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from agentclient.gate.hooks import process
from policyhub import authoring
from policyhub.authoring import hook_scripts, importer
from policyhub.policies.models import PolicySet

CHECK = '#!/bin/sh\necho "check $MODE $*"\n'
LIBRARY = "greet() { echo helper; }\n"


def hooks_json(*commands):
    return json.dumps({"version": 1, "hooks": {"stop": [{"command": it} for it in commands]}})


@pytest.fixture
def project(tmp_path):
    """Imports the .cursor/hooks.json of a project that holds these files."""
    root = tmp_path / "project"

    def imported(files, *commands):
        for path, body in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(body)
            (root / path).chmod(0o755)
        find = hook_scripts.beside(root / ".cursor/hooks.json")
        return importer.import_hooks(hooks_json(*commands), find, name="ours")

    imported.root = root
    return imported


@pytest.fixture
def outputs(tmp_path):
    """What each hook prints on a device that has only the set's scripts, none executable."""

    def run(imported):
        release, folder = authoring.check(imported.text).release, tmp_path / "set folder"
        folder.mkdir()
        for name, body in release["scripts"].items():
            (folder / name).write_text(body)
        lines = (
            [
                *hook.get("interpreter", ["bash"]),
                f"{folder}/{hook['script']}",
                *hook.get("args", []),
            ]
            for hook in release["hooks"]["stop"]
        )
        return [process.run(line, b"", str(tmp_path), 10).stdout.decode() for line in lines]

    return run


def missing(imported):
    return [note.split('"')[1] for note in imported.notes if "was not imported" in note]


@pytest.mark.parametrize(
    "command",
    [
        "MODE=strict hooks/check.sh a",
        "MODE='a b/c' OTHER=1 bash ./hooks/check.sh",
        "env MODE=a/b sh hooks/check.sh",
        "hooks/check.sh 2>/dev/null",
        "sh hooks/check.sh 'a b' 2>> log.txt </dev/null",
        "2>&1 hooks/check.sh",
        "hooks/check.sh | tr a-z A-Z",
        "hooks/check.sh 1 && hooks/other.sh; hooks/check.sh 2",
        "[ -f hooks/check.sh ] && exec hooks/check.sh || true",
        "if true; then . hooks/check.sh; fi",
        'MODE=1 "$CURSOR_PROJECT_DIR"/hooks/check.sh "$UNSET"',
        'cd "$CURSOR_PROJECT_DIR" && hooks/check.sh',
        "timeout 5 bash -e hooks/check.sh",
    ],
)
def test_a_script_in_a_shell_line_does_what_it_did(project, outputs, command):
    imported = project({"hooks/check.sh": CHECK, "hooks/other.sh": "echo other\n"}, command)
    line = f"CURSOR_PROJECT_DIR=$PWD; {command}"
    before = subprocess.run(["bash", "-c", line], cwd=project.root, capture_output=True, check=True)
    assert outputs(imported) == [before.stdout.decode()] != [""]
    assert not missing(imported)
    assert not authoring.check(imported.text).problems


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("MODE=1 hooks/gone.sh", "hooks/gone.sh"),
        ("hooks/check.sh | hooks/gone", "hooks/gone"),
        ("sh -lc 'hooks/check.sh -v'", "hooks/check.sh"),
        ("cd hooks && ./check.sh", "check.sh"),
        ('echo "$(hooks/check.sh)"', "hooks/check.sh"),
        ("hooks/check.sh --rules=hooks/rules.txt", "hooks/rules.txt"),
        ("hooks/check.sh < hooks/rules.txt", "hooks/rules.txt"),
        ("powershell -File hooks\\check.ps1 2>$null", "hooks/check.ps1"),
    ],
)
def test_a_file_that_a_command_uses_and_the_set_lacks_is_named(project, command, path):
    files = {"hooks/check.sh": CHECK, "hooks/rules.txt": "a\n", "hooks/check.ps1": "exit 0\n"}
    assert missing(project(files, command)) == [path]


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ('. "$(dirname "$0")/lib.sh"', "hooks/lib.sh"),
        ('source "$(dirname -- "$0")/lib"', "hooks/lib"),
        ('source "$(dirname "$0")"/lib/a.sh', "hooks/lib/a.sh"),
        ('true && . "${0%/*}/../shared/check.sh"', "shared/check.sh"),
        ('D="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\n. "${D}/lib/a.sh"', "hooks/lib/a.sh"),
        ('D=$(dirname "$(readlink -f "$0")")\neval "$(cat "$D/a.sh")"', "hooks/a.sh"),
        ("source .cursor/lib.sh", ".cursor/lib.sh"),
        ('source "$CURSOR_PROJECT_DIR/.cursor/lib.sh"', ".cursor/lib.sh"),
        ('cd "$(dirname "$0")"; . ./lib.sh', "hooks/lib.sh"),
    ],
)
def test_a_sourced_helper_comes_along(project, outputs, line, path):
    imported = project(
        {"hooks/check.sh": f"#!/bin/bash\n{line}\ngreet\n", path: LIBRARY}, "hooks/check.sh"
    )
    assert outputs(imported) == ["helper\n"]
    assert not missing(imported)
    assert (line in imported.text.replace("\n    ", "\n").partition("scripts:")[2]) != any(
        " became " in note for note in imported.notes
    )


def test_helpers_of_helpers_come_along_even_in_a_circle(project, outputs):
    files = {
        "hooks/a.py": "import json, b as c\nprint(c.WORD)\n",
        "hooks/b.py": "from d import WORD\n",
        "hooks/d.py": "import b\nWORD = 'deep'\n",
    }
    imported = project(files, "python3 hooks/a.py")
    assert (outputs(imported), imported.notes) == (["deep\n"], [])
    assert "unused-script" not in [it.code for it in authoring.check(imported.text).problems]


def test_a_folder_that_is_not_quoted_gets_a_note(project):
    files = {"hooks/check.sh": ". $(dirname $0)/lib.sh\n", "hooks/lib.sh": LIBRARY}
    assert "Put quotes around $0" in project(files, "hooks/check.sh").notes[0]


def test_javascript_and_powershell_helpers_come_along(project):
    files = {
        "hooks/a.js": "require('./b');\nrequire('./lib');\n// require('./old')\n",
        "hooks/b.js": "1\n",
        "hooks/lib/index.js": "2\n",
        "hooks/c.ps1": '. "$PSScriptRoot\\lib\\d.ps1"\n',
        "hooks/lib/d.ps1": "3\n",
    }
    imported = project(files, "node hooks/a.js", "pwsh -File hooks/c.ps1")
    scripts = authoring.check(imported.text).release["scripts"]
    assert scripts.keys() == {"a.js", "b.js", "index.js", "c.ps1", "d.ps1"}
    assert scripts["a.js"].startswith("require('./b');\nrequire('./index.js');")
    assert scripts["c.ps1"] == '. "$PSScriptRoot\\d.ps1"\n'


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ('. "$(dirname "$0")/gone.sh"', "hooks/gone.sh"),
        ('. "$SOMEWHERE/lib.sh"', "$SOMEWHERE/lib.sh"),
        ('. "$(dirname "$0")/.env"', "hooks/.env"),
        ('. "$(dirname "$0")/../../outside.sh"', "../outside.sh"),
        ('grep -f "$(dirname "$0")/rules.txt"', "hooks/rules.txt"),
        ("bash hooks/lib.sh", "hooks/lib.sh"),
    ],
)
def test_a_helper_that_stays_behind_is_named(project, line, path):
    others = ("hooks/lib.sh", "hooks/.env", "../outside.sh", "hooks/rules.txt")
    files = {"hooks/check.sh": f"#!/bin/sh\n{line}\n"} | dict.fromkeys(others, "left behind\n")
    imported = project(files, "hooks/check.sh")
    assert missing(imported) == [path]
    assert "left behind" not in imported.text


def test_scripts_of_one_name_stay_apart_with_their_own_helpers(project, outputs):
    check = '. "$(dirname "$0")/lib.sh"\n'
    files = {".cursor/hooks/check.sh": check, ".cursor/hooks/lib.sh": "echo one\n"}
    files |= {"hooks/check.sh": check, "hooks/lib.sh": "echo two\n"}
    imported = project(files, ".cursor/hooks/check.sh", "hooks/check.sh", "./hooks/check.sh")
    assert outputs(imported) == ["one\n", "two\n", "two\n"]


def test_a_users_hooks_start_in_their_cursor_folder(project, outputs, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root))
    files = {".cursor/hooks/check.sh": "echo one\n", "hooks/check.sh": "echo two\n"}
    imported = project(files, "hooks/check.sh", "~/.cursor/hooks/check.sh", "~/hooks/check.sh")
    assert outputs(imported) == ["one\n", "one\n", "two\n"]


@pytest.mark.parametrize("other", ["hooks/check.sh", "~/.cursor/hooks/check.sh"])
def test_a_missing_script_does_not_borrow_its_namesake(project, other):
    imported = project({".cursor/hooks/check.sh": CHECK}, other, ".cursor/hooks/check.sh")
    assert missing(imported) == [other]
    kinds = [hook["kind"] for hook in authoring.check(imported.text).release["hooks"]["stop"]]
    assert kinds == ["verbatim", "script"]


def test_the_api_tells_scripts_apart_by_path_or_says_that_it_cannot(api, outputs):
    client = api("author")

    def sent(scripts):
        body = {"file": hooks_json("a/check.sh", "b/check.sh"), "name": "ours", "scripts": scripts}
        return importer.Imported(**client.post("/api/v1/import/", body, format="json").json())

    assert outputs(sent({"a/check.sh": "echo a\n", "./b/check.sh": "echo b\n"})) == ["a\n", "b\n"]
    unsure = sent({"check.sh": CHECK})
    assert missing(unsure) == ["a/check.sh", "b/check.sh"]
    assert 'The uploaded "check.sh" is not in the set.' in unsure.notes


def test_the_page_refuses_two_files_of_one_name_and_takes_a_helper(console):
    def sent(*scripts):
        form = {
            "file": SimpleUploadedFile("hooks.json", hooks_json("A=1 hooks/check.sh").encode()),
            "scripts": [SimpleUploadedFile(name, body.encode()) for name, body in scripts],
        }
        return client.post(reverse("editor-import"), form | {"name": "ours", "layer": "user"})

    client = console("author")
    assert "Two different files" in sent(("check.sh", "a"), ("check.sh", "b")).text
    sent(("check.sh", '. "${0%/*}/lib/a.sh"\n'), ("a.sh", LIBRARY))
    scripts = authoring.check(PolicySet.objects.get().draft).release["scripts"]
    assert scripts == {"check.sh": '. "${0%/*}/a.sh"\n', "a.sh": LIBRARY}


def test_a_long_run_of_operators_is_read_in_linear_time():
    started = time.process_time()
    importer.import_hooks(hooks_json("a.sh " + ">" * 100_000), hook_scripts.among({}), name="ours")
    assert time.process_time() - started < 5


def test_a_script_that_names_itself_is_not_called_missing(project):
    body = '#!/bin/sh\necho "Blocked by hooks/check.sh"\n'
    assert missing(project({"hooks/check.sh": body}, "hooks/check.sh")) == []
