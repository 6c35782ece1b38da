"""`policyhub policy import FOLDER`."""

import os

import pytest
import yaml
from click.testing import CliRunner

from policyhub.cli.main import policyhub

SKILL = "---\nname: notes\ndescription: Writes release notes.\n---\n# Steps\nBe brief.\n"


def lay_out(top, files):
    for name, data in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return top


def imported(*args):
    return CliRunner().invoke(policyhub, ["policy", "import", *map(str, args)])


def test_a_folder_becomes_a_skill_and_what_is_left_out_is_named(tmp_path):
    files = {
        "SKILL.md": "\ufeff" + SKILL.replace("\n", "\r\n"),
        "scripts/__init__.py": "",
        "scripts/run.ps1": "  Write-Host é\r\n".encode("utf-16"),
        "logo.png": b"\x89PNG\0\0",
        "large.txt": "x" * 300_000,
        ".env": "A=b",
        ".git/config": "[core]",
        "scripts/.DS_Store": b"\0",
    }
    folder = lay_out(tmp_path / "notes-main", files)
    (folder / "outside").symlink_to(lay_out(tmp_path / "private", {"a.txt": "a"}))
    os.mkfifo(folder / "pipe")
    result = imported(folder, "--name", "ours")
    kept = {"SKILL.md": SKILL, "scripts/__init__.py": "", "scripts/run.ps1": "  Write-Host é\n"}
    assert yaml.safe_load(result.stdout)["skills"] == {"notes": kept}
    assert [line.partition("/")[2].partition(",")[0] for line in result.stderr.splitlines()] == [
        '.env" is hidden',
        'large.txt" is larger than 256 KiB',
        'logo.png" is not UTF-8 text',
        'outside" is a link',
        'pipe" is not an ordinary file',
    ]


def test_a_folder_of_skills_goes_into_a_set_and_its_comments_stay(tmp_path):
    head = "schema: 1  # ours\nname: base\nlayer: team\nskills:\n  # Dana's\n  notes:\n"
    files = {"set.yaml": head + "    SKILL.md: Old.\n    old.txt: a\n"}
    lay_out(tmp_path, files | {"all/notes/SKILL.md": SKILL, "all/plain/SKILL.md": "Plain.\n"})
    result = imported(tmp_path / "all", "--into", tmp_path / "set.yaml")
    text = (tmp_path / "set.yaml").read_text()
    assert text.startswith(head) and result.stdout == "" and "no front matter" in result.stderr
    assert yaml.safe_load(text)["skills"] == {
        "notes": {"SKILL.md": SKILL},
        "plain": {"SKILL.md": "Plain.\n"},
    }


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"README.md": "a"}, "SKILL.md is missing"),
        ({"SKILL.md": b"\xff\xff"}, "SKILL.md is not UTF-8 text"),
        ({"SKILL.md": SKILL, **{f"{n}.txt": "" for n in range(100)}}, "100 files"),
        ({"SKILL.md": SKILL, **{f"{n}.txt": "x" * 250_000 for n in range(5)}}, "1 MB"),
        ({"a/SKILL.md": SKILL, "b/SKILL.md": SKILL}, "are named notes"),
    ],
)
def test_a_folder_that_cannot_be_a_skill_is_refused(tmp_path, files, said):
    result = imported(lay_out(tmp_path, files), "--name", "ours")
    assert (result.exit_code, result.stdout) == (1, "") and said in result.stderr
