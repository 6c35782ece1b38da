import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentclient.agents.cursor.hooks_file import CursorHooks
from agentclient.errors import ClientError, LimitError
from agentclient.hook_files.jsonc import Document
from agentclient.hook_files.managed import ManagedFile
from tests.support import cursor
from tests.support.hooks_files import hooks_texts, saved_files

GATE = {"command": "'/opt/policyhub/bin/policyhub-hook' cursor gate", "policyhub": "gate"}
URL = {"command": "curl https://hooks.example.com/a/**/b", "policyhub": "base/call"}
ENTRIES = {"preToolUse": [GATE], "stop": [GATE, URL]}

COMMENTED = """\
// Managed by the platform team.
{
\t"version": 1, /* keep */
\t"x-owner": {"team": "platform"},
\t"hooks": {
\t\t"stop": [
\t\t\t{ "command": "./policyhub-hook" } // same name as ours
\t\t],
\t\t"afterFileEdit": [{"command": "fmt"}]
\t}
}
"""


def managed(folder, content=None, *, repair=True):
    path = Path(folder) / "cursor" / "hooks.json"
    if content is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    form = CursorHooks(repair=repair)
    return path, ManagedFile(str(path), form, str(Path(folder) / "records"), public=repair)


def ours(path):
    hooks = {e: [x for x in xs if "policyhub" in x] for e, xs in cursor.load(path).items()}
    return {event: entries for event, entries in hooks.items() if entries}


def theirs(hooks):
    rest = {event: [x for x in xs if "policyhub" not in x] for event, xs in hooks.items()}
    return {event: entries for event, entries in rest.items() if entries}


def test_a_new_file_and_its_folder_go_again(tmp_path):
    path, file = managed(tmp_path)
    file.write(ENTRIES)
    assert ours(path) == ENTRIES
    file.restore()
    assert not path.parent.exists()


def test_our_entries_take_the_style_of_the_file(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    file.write({"stop": [GATE], "preToolUse": [GATE]})
    entry = json.dumps(GATE)
    assert path.read_text() == COMMENTED.replace(
        " // same name as ours\n", f", // same name as ours\n\t\t\t{entry}\n"
    ).replace('"fmt"}]\n', f'"fmt"}}],\n\t\t"preToolUse": [\n\t\t\t{entry}\n\t\t]\n')


def test_only_our_part_goes_when_someone_else_has_changed_the_file(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    file.write(ENTRIES)
    path.write_text(path.read_text().replace('"fmt"', '"lint"'))
    assert not file.write(ENTRIES).changed
    file.restore()
    assert path.read_text() == COMMENTED.replace('"fmt"', '"lint"')


def test_an_entry_added_to_a_file_of_ours_still_loads_after_we_leave(tmp_path):
    path, file = managed(tmp_path)
    file.write(ENTRIES)
    document = json.loads(path.read_text())
    document["hooks"]["stop"].append({"command": "notify"})
    path.write_text(json.dumps(document, indent=4))
    file.restore()
    assert cursor.load(path) == {"stop": [{"command": "notify"}]}


def test_a_change_to_our_entries_alone_does_not_cost_the_original(tmp_path):
    original = COMMENTED.encode("utf-16")
    path, file = managed(tmp_path, original)
    file.write(ENTRIES)
    path.write_text(path.read_text().replace('"policyhub": "gate"', '"timeout": 0, "policyhub": 1'))
    assert file.write(ENTRIES).changes.aside == []
    assert ours(path) == ENTRIES
    file.restore()
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"hooks":{}}', None),
        ('{"version":1,"hooks":{"beforeFileEdit":[]}}', "hooks.beforeFileEdit is not an event"),
        ('{"version":"1","hooks":[]}', "version must be 1"),
        ('{"version":1,"hooks":{"stop":{"command":"x"}}}', "hooks.stop must be a list"),
        ('{"version":1,"hooks":{"stop":[{"command":"x","matcher":"*.env"}]}}', "stop[0].matcher"),
        ('{"version":1,"hooks":{"stop":[7],"stop":[{"timeout":5}]}}', "stop[0].command"),
        ('{"version":1,\n"hooks":{"stop":[],}}', "line 2"),
        ('{"version":NaN}', "NaN"),
        ("[]", "must be a JSON object"),
        ("", "line 1"),
    ],
)
def test_what_would_void_the_system_file_is_set_aside_until_we_leave(tmp_path, content, reason):
    path, file = managed(tmp_path, content)
    aside = file.write(ENTRIES).changes.aside
    assert ours(path) == ENTRIES
    assert reason in aside[0].reason if reason else aside == []
    file.restore()
    assert path.read_text() == content


def test_items_set_aside_return_to_a_file_that_has_changed_since(tmp_path):
    bad = {
        "stop": [{"command": "a", "timeout": -1}, {"command": "b"}],
        "onSave": [{"command": "c"}],
    }
    path, file = managed(tmp_path, json.dumps({"version": 1, "hooks": bad}))
    file.write(ENTRIES)
    assert theirs(cursor.load(path)) == {"stop": [{"command": "b"}]}
    path.write_text(path.read_text().replace('"b"', '"changed"'))
    file.restore()
    assert json.loads(path.read_text())["hooks"] == {
        "stop": [{"command": "changed"}, {"command": "a", "timeout": -1}],
        "onSave": [{"command": "c"}],
    }


def test_an_unparseable_original_is_kept_beside_a_file_that_others_now_use(tmp_path):
    path, file = managed(tmp_path, "{broken")
    file.write(ENTRIES)
    path.write_text(path.read_text().replace('"stop": [', '"stop": [{"command": "new"},'))
    file.restore()
    assert cursor.load(path) == {"stop": [{"command": "new"}]}
    assert path.with_name("hooks.json.policyhub-set-aside").read_text() == "{broken"


@pytest.mark.parametrize("command", ["curl https://a.example", "ls src/**/a", "ls /* x"])
def test_slashes_that_read_as_comments_are_escaped(tmp_path, command):
    hooks = {"stop": [{"command": command}]}
    path, file = managed(tmp_path, json.dumps({"version": 1, "hooks": hooks}) + " /* end */")
    assert file.write(ENTRIES).changes.escaped
    assert theirs(cursor.load(path)) == hooks


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version":1,\n"hooks":{,}}', "line 2"),
        ('{"version":1,"hooks":{"onSave":[]}}', "hooks.onSave"),
        ('{"version":1,"hooks":{"stop":[{"command":"curl https://a"}]}}', "comment"),
    ],
)
def test_a_developers_broken_file_is_refused_by_cause_and_left(tmp_path, content, cause):
    path, file = managed(tmp_path, content, repair=False)
    with pytest.raises(ClientError, match=cause):
        file.write(ENTRIES)
    assert path.read_text() == content
    assert not file.is_managed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("repair", [True, False])
def test_a_file_saved_by_powershell_is_read_and_given_back(tmp_path, encoding, repair):
    original = COMMENTED.replace("fmt", "größe").replace("\n", "\r\n").encode(encoding)
    path, file = managed(tmp_path, original, repair=repair)
    file.write(ENTRIES)
    assert cursor.load(path)["afterFileEdit"] == [{"command": "größe"}]
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    file.restore()
    assert path.read_bytes() == original


def test_a_system_file_is_made_readable_and_gets_its_mode_back(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    path.chmod(0o602)
    file.write(ENTRIES)
    assert path.stat().st_mode & 0o777 == 0o644
    file.restore()
    assert path.stat().st_mode & 0o777 == 0o602


def test_our_entries_can_be_removed_when_their_record_is_lost(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    file.write(ENTRIES)
    file.forget()
    file.restore()
    assert path.read_text() == COMMENTED


def test_a_pipe_in_place_of_the_file_is_an_error_and_no_hang(tmp_path):
    path, file = managed(tmp_path)
    path.parent.mkdir()
    os.mkfifo(path)
    with pytest.raises(OSError, match="Not a regular file"):
        file.write(ENTRIES)


@settings(max_examples=200)
@given(saved_files())
def test_install_then_uninstall_gives_back_any_file(content):
    with tempfile.TemporaryDirectory() as folder:
        path, file = managed(folder, content)
        file.write({"afterFileEdit": [URL], "stop": [URL]})
        file.write(ENTRIES)
        assert ours(path) == ENTRIES
        assert not file.write(ENTRIES).changed
        file.restore()
        assert path.read_bytes() == content


@settings(max_examples=150)
@given(hooks_texts(valid=True))
def test_other_peoples_entries_and_comments_survive_in_a_file_that_they_keep_changing(text):
    with tempfile.TemporaryDirectory() as folder:
        path, file = managed(folder, text)
        before = Document(text).value
        file.write(ENTRIES)
        assert theirs(cursor.load(path)) == theirs(before["hooks"])
        path.write_bytes(b"// theirs\n" + path.read_bytes())
        file.restore()
        after = path.read_bytes().decode()
        assert Document(after).value == before
        assert after.count("note") == text.count("note")


@settings(max_examples=300)
@given(hooks_texts(), st.data())
def test_a_mangled_file_still_ends_up_loading(text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        junk = data.draw(st.sampled_from(["", *'{}[]",:/*\\\n\r', "/*", "*/", "//", "null,"]))
        text = text[:at] + junk + text[at + data.draw(st.integers(0, 3)) :]
    with tempfile.TemporaryDirectory() as folder:
        path, file = managed(folder, text)
        file.write(ENTRIES)
        assert ours(path) == ENTRIES
        file.restore()
        assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("content", "limit"),
    [(" " * 2**20 + "{}", "1,048,576 bytes"), ('{"x":' + "[" * 64 + "]" * 64 + "}", "64 levels")],
    ids=["size", "depth"],
)
def test_a_file_past_a_limit_is_refused_by_name_and_left(tmp_path, content, limit):
    path, file = managed(tmp_path, content)
    with pytest.raises(LimitError, match=limit):
        file.write(ENTRIES)
    assert path.read_text() == content


CAPPED = """
import resource, sys
from agentclient.errors import LimitError
from agentclient.agents.cursor.hooks_file import CursorHooks
from agentclient.hook_files.managed import ManagedFile
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[2:]:
    file = ManagedFile(path, CursorHooks(repair=True), sys.argv[1])
    try:
        file.write({"stop": [{"command": "x", "policyhub": "gate"}]})
        file.restore()
        print("written")
    except LimitError:
        print("refused")
"""


def test_the_worst_files_cost_bounded_memory_and_time(tmp_path):
    start = '{"version":1,"hooks":{"stop":['
    worst = {
        "[" * 10**6: "refused",
        "/* " * 300_000: "written",
        '"\\' * 500_000: "written",
        start + '{"command":"' + "/* " * 300_000 + '"}]}}': "written",
        start + "0," * 500_000 + "0]}}": "written",
        start + '{"command":"a"},' * 30_000 + '{"command":"a"}]}}': "written",
        '{"hooks":{' + "".join(f'"{n}":0,' for n in range(90_000)) + '"stop":[]}}': "written",
    }
    paths = [tmp_path / str(number) for number in range(len(worst))]
    for path, content in zip(paths, worst, strict=True):
        path.write_text(content)
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(8 << 30)
    argv = [sys.executable, "-c", CAPPED, tmp_path / "records", *paths, tmp_path / "huge"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.stdout.split() == [*worst.values(), "refused"], done.stderr
    assert [path.read_text() for path in paths] == list(worst)


def test_a_file_that_our_entries_would_take_past_the_limit_is_refused_and_left(tmp_path):
    content = '{"version": 1, "hooks": {}}'.ljust(2**20)
    path, file = managed(tmp_path, content)
    with pytest.raises(LimitError, match="would be larger"):
        file.write(ENTRIES)
    assert path.read_text() == content and not file.is_managed


def test_a_file_that_was_broken_around_our_entries_is_not_taken_for_restored(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    file.write(ENTRIES)
    path.write_text(broken := path.read_text() + "}")
    with pytest.raises(ClientError, match="key remain"):
        file.restore()
    assert path.read_text() == broken and file.is_managed


def test_a_file_that_another_tool_replaced_whole_is_restored_to_that_tools_version(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    file.write(ENTRIES)
    path.write_text(newer := '{"version": 1, "hooks": {"stop": [{"command": "newer"}]}}')
    file.write(ENTRIES)
    file.restore()
    assert path.read_text() == newer


def test_a_file_that_its_owner_deleted_does_not_come_back_when_we_leave(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    file.write(ENTRIES)
    path.unlink()
    file.restore()
    assert not path.exists()


def test_a_file_that_another_tool_is_halfway_through_writing_is_not_set_aside(
    tmp_path, monkeypatch
):
    path, file = managed(tmp_path, COMMENTED)
    file.write(ENTRIES)
    path.write_text(COMMENTED[:60])
    monkeypatch.setattr(time, "time", lambda: path.stat().st_mtime)
    monkeypatch.setattr(time, "sleep", lambda _: path.write_text(COMMENTED))
    assert file.write(ENTRIES).changes.aside == []
    assert cursor.load(path)["afterFileEdit"] == [{"command": "fmt"}]


def test_a_developers_private_file_stays_private(tmp_path):
    path, file = managed(tmp_path, COMMENTED, repair=False)
    path.chmod(0o600)
    file.write(ENTRIES)
    path.write_text(path.read_text().replace('"fmt"', '"lint"'))
    file.restore()
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_event_that_only_we_used_is_dropped_once_cursor_is_not_known_to_have_it(tmp_path):
    path, file = managed(tmp_path, COMMENTED)
    newer = CursorHooks(repair=True, extra_events=["onSave"])
    ManagedFile(str(path), newer, str(tmp_path / "records")).write({"onSave": [GATE]})
    assert file.write(ENTRIES).changes.aside == []
    assert ours(path) == ENTRIES
