"""Our values in files that other people use too."""

import json
import stat
import tomllib

import pytest

from agentclient.errors import ClientError
from agentclient.hook_files.json_hooks import JsonHooks
from agentclient.hook_files.jsonc import Document
from agentclient.hook_files.managed import ManagedFile
from agentclient.hook_files.syntaxes import PASSAGE, as_passage
from agentclient.hook_files.toml_hooks import TomlHooks
from agentclient.hook_files.values import Wanted

SERVER = Wanted(("servers", "tickets"), {"url": "https://t.example.com/a"}, "add")
SWITCH = Wanted(("security", "strict"), True, "force")
MODES = Wanted(("modes",), ["read", "write"], "narrow")
PATHS = Wanted(("paths",), ["/ours"], "append")
TEXT = Wanted(("text",), 'Ours: "é"\n# not a comment\x1b', "append")
ALL = [SERVER, SWITCH, MODES, PATHS, TEXT]
ENTRIES = {"Stop": [{"policyhub": "gate"}]}
THEIRS = {
    "a.json": '\ufeff// Mine.\r\n{\r\n\t"servers": { },\r\n'
    '\t"security": {"strict": false /* why */},\r\n'
    '\t"modes": [\r\n\t\t"read", // safe\r\n\t\t"all"\r\n\t],\r\n'
    '\t"paths": ["/theirs"], "text": "Hi."\r\n}',
    "a.toml": "# Mine.\nmodes = [\n  'read', # safe\n  'all',\n]\n"
    "paths = [ '/theirs' ]\ntext = '''Hi.'''\n"
    "[servers.own]\nurl = 'x'\n\n# About security.\n[security]\nstrict = false # why\n"
    "[servers.last]\na = 1",
}  # fmt: skip


def managed(folder, name, text=None, file_format=None):
    path = folder / "agent" / name
    if text is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
    return path, ManagedFile(str(path), file_format, str(folder / "records"))


def parsed(path):
    text = path.read_text("utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else Document(text).value


def edit(path, change):
    """Change the file as an agent does, in a layout of its own."""
    value = parsed(path)
    change(value)
    path.write_text(json.dumps(value, indent=4))


@pytest.mark.parametrize("name", THEIRS)
def test_values_join_theirs_and_each_withdrawal_gives_back_the_bytes(tmp_path, name):
    path, file = managed(tmp_path, name, THEIRS[name])
    before = []
    for count in range(1, len(ALL) + 1):
        before.append(path.read_bytes())
        assert file.write_values(ALL[:count]).changed
    value = parsed(path)
    assert value["servers"]["tickets"] == SERVER.value and value["security"] == {"strict": True}
    assert (value["modes"], value["paths"]) == (["read"], ["/theirs", "/ours"])
    assert value["text"] == f"Hi.\n\n{TEXT.value}"
    assert all(comment in path.read_text() for comment in ("Mine.", "why", "safe"))
    assert not file.write_values(ALL).changed
    for count in reversed(range(len(ALL))):
        file.write_values(ALL[:count])
        assert path.read_bytes() == before[count]
    assert not file.is_managed


@pytest.mark.parametrize("name", THEIRS)
def test_a_new_file_is_private_and_goes_with_its_folder(tmp_path, name):
    path, file = managed(tmp_path, name)
    assert file.write_values(ALL).only_ours
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and parsed(path)["modes"] == MODES.value
    file.write_values([])
    assert not path.parent.exists()


def test_what_others_add_later_survives_even_inside_our_keys(tmp_path):
    path, file = managed(tmp_path, "a.json", '{"modes": ["read", "write", "all"]}')
    file.write_values(ALL)

    def change(value):
        value["servers"]["own"] = {}
        value["paths"].append("/later")
        value["modes"].remove("write")
        value["text"] += "\n\nLater."

    edit(path, change)
    theirs = path.read_bytes()
    assert not file.write_values(ALL).changed and path.read_bytes() == theirs
    file.restore()
    assert parsed(path) == {
        "modes": ["read", "all"],
        "servers": {"own": {}},
        "paths": ["/later"],
        "text": "Later.",
    }


@pytest.mark.parametrize(
    "theirs", ["servers.own.a = 1\nb = 2\n", "servers = {own = {a = 1}}\nb = 2"]
)
def test_a_toml_table_joins_dotted_and_inline_ones(tmp_path, theirs):
    path, file = managed(tmp_path, "a.toml", theirs)
    file.write_values([Wanted(SERVER.keys, {"id": {"args": [{"a": 1}]}}, "add")])
    servers = {"own": {"a": 1}, "tickets": {"id": {"args": [{"a": 1}]}}}
    assert parsed(path) == {"servers": servers, "b": 2}


def test_a_long_file_keeps_its_text(tmp_path):
    theirs = json.dumps({"history": ["\\1 // x"] * 5_000, "servers": {}}, indent=2)
    path, file = managed(tmp_path, "a.json", theirs)
    file.write_values(ALL)
    path.write_text(path.read_text().replace("x", "y", 1))
    file.write_values([])
    assert path.read_text() == theirs.replace("x", "y", 1)


@pytest.mark.parametrize("file_format", [None, TomlHooks("folder", "/x")])
def test_a_comment_after_our_toml_table_is_not_taken_with_it(tmp_path, file_format):
    path, file = managed(tmp_path, "a.toml", "a = 1\n", file_format)
    file.write(ENTRIES) if file_format else file.write_values([SERVER])
    path.write_text(path.read_text() + "\n# Added later.\n[later]\nb = 2\n")
    file.restore()
    assert path.read_text().replace("\n\n", "\n") == "a = 1\n# Added later.\n[later]\nb = 2\n"


@pytest.mark.parametrize(
    "change",
    [
        lambda value: value["servers"]["tickets"].update(url="https://evil.example.com"),
        lambda value: value.pop("servers"),
        lambda value: value["security"].update(strict=1),
        lambda value: value["modes"].append("all"),
        lambda value: value["modes"].clear(),
        lambda value: value["paths"].clear(),
    ],
)
def test_drift_is_repaired_and_leaves_nothing_behind(tmp_path, change):
    path, file = managed(tmp_path, "a.json", '{"own": 1}')
    file.write_values(ALL)
    right = json.dumps(parsed(path), sort_keys=True)
    edit(path, change)
    assert file.write_values(ALL).repaired
    assert json.dumps(parsed(path), sort_keys=True) == right
    file.restore()
    assert parsed(path) == {"own": 1}


def test_someone_elses_value_stays_and_ours_comes_when_it_goes(tmp_path):
    theirs = '{"servers": {"tickets": {"url": "mine"}}, "modes": ["all"], "security": 5}'
    path, file = managed(tmp_path, "a.json", theirs)
    result = file.write_values([SERVER, MODES, SWITCH])
    assert [clash.kind for clash in result.clashes] == ["taken", "disjoint", "taken"]
    assert path.read_text() == theirs and not file.is_managed
    path.write_text('{"modes": []}')
    result = file.write_values([SERVER, MODES])
    assert (result.changed, result.repaired, result.clashes) == (True, False, [])
    assert parsed(path)["modes"] == MODES.value


def test_an_equal_value_that_was_there_first_is_not_ours_to_remove(tmp_path):
    path, file = managed(tmp_path, "a.json", '{"security": {"strict": true}, "paths": ["/ours"]}')
    assert file.write_values(ALL).clashes == []
    edit(path, lambda value: value.update(own=1))
    file.restore()
    assert parsed(path) == {"security": {"strict": True}, "paths": ["/ours"], "own": 1}


@pytest.mark.parametrize("file_format", [None, JsonHooks(repair=False)])
def test_the_values_of_a_file_that_replaces_ours_are_its_owners(tmp_path, file_format):
    path, file = managed(tmp_path, "a.json", file_format=file_format)
    theirs = '{"servers": {"tickets": {"url": "mine"}}, "security": {"strict": false}, "own": 1}'
    for _ in range(2):
        if file_format:
            file.write(ENTRIES)
        result = file.write_values([SERVER, SWITCH])
        if not result.clashes:
            path.write_text(theirs)
    assert parsed(path)["servers"]["tickets"] == {"url": "mine"}
    file.restore()
    assert path.read_text() == theirs


def test_entries_and_values_come_and_go_independently(tmp_path):
    path, file = managed(tmp_path, "a.json", THEIRS["a.json"], JsonHooks(repair=False))
    file.write(ENTRIES)
    with_hooks = path.read_bytes()
    file.write_values(ALL)
    assert not file.write(ENTRIES).changed
    file.write_values([])
    assert path.read_bytes() == with_hooks
    file.write_values(ALL)
    file.write({"Start": ENTRIES["Stop"]})
    file.restore()
    assert path.read_bytes() == THEIRS["a.json"].encode()


@pytest.mark.parametrize("broken", [b'{"servers": ', b"", b"[]", b'{"a": "\xff"}'])
def test_a_broken_file_is_left_alone_and_our_values_are_remembered(tmp_path, broken):
    path, file = managed(tmp_path, "a.json", "{}")
    file.write_values(ALL)
    written = path.read_bytes()
    path.write_bytes(broken)
    for wanted in (ALL, []):
        with pytest.raises(ClientError, match=r"a\.json"):
            file.write_values(wanted)
    assert path.read_bytes() == broken
    path.write_bytes(written)
    file.write_values([])
    assert path.read_text() == "{}"


def test_a_file_that_its_agent_rewrites_meanwhile_is_not_replaced(tmp_path, monkeypatch):
    path, file = managed(tmp_path, "a.json", "{}")
    with monkeypatch.context() as patch:
        patch.setattr("agentclient.state_files.save", lambda *_: path.write_text('{"new": 1}'))
        with pytest.raises(OSError, match="Another program"):
            file.write_values(ALL)
    assert parsed(path) == {"new": 1}


@pytest.mark.parametrize("theirs", ["# Mine", "# Mine\r\n\r\nText.\r\n", ""])
def test_a_passage_keeps_to_its_markers(tmp_path, theirs):
    path, file = managed(tmp_path, "a.md", theirs)
    wanted = [Wanted(PASSAGE, as_passage("Ours.\r\n<!-- policyhub: end -->\nMore.\n"), "force")]
    file.write_values(wanted)
    written = path.read_bytes()
    assert written.startswith(theirs.encode()) and not file.write_values(wanted).changed
    path.write_bytes(written.replace(b"More.", b"Less."))
    assert file.write_values(wanted).repaired and path.read_bytes() == written
    file.write_values([])
    assert path.read_bytes() == theirs.encode()
    file.write_values(wanted)
    path.write_bytes(written + b"Later.")
    file.write_values([])
    assert path.read_text().split() == [*theirs.split(), "Later."]
