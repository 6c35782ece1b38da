import tomllib

import pytest

from agentclient.errors import ClientError
from agentclient.hook_files.formats import FileChanges
from agentclient.hook_files.toml_hooks import TomlHooks

FORMAT = TomlHooks("managed_dir", "/opt/policyhub/bin")
GATE = {"policyhub": "gate", "hooks": [{"command": "gate"}]}
THEIRS = '\n[[hooks.Stop]]\ncommand = "notify"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hooks = 1", "hooks must be a table"),
        ('hooks = ["Stop"]', "hooks must be a table"),
        ('features = "all"', "features must be a table"),
        ("[hooks]\nStop = 1", "hooks.Stop must be a list"),
    ],
)
def test_settings_of_another_shape_are_refused_by_their_key(text, cause):
    with pytest.raises(ClientError, match=cause):
        FORMAT.merge(text, {"Stop": [GATE]}, FileChanges())


@pytest.mark.parametrize(
    "text",
    [
        'hooks = {Stop = [{command = "notify"}]}\n',
        '[hooks]\nStop = [\n  {command = "notify"}, # Ours.\n]\n',
        f"{THEIRS}[features]\nother = true\n[[hooks.Start]]\ncommand = 'hello'\n",
    ],
    ids=["inline table", "inline array", "split table"],
)
def test_other_peoples_settings_mean_the_same_afterwards_however_they_are_laid_out(text):
    changes = FileChanges()
    merged = FORMAT.merge(text, {"Stop": [GATE], "PreToolUse": [GATE]}, changes)
    hooks = tomllib.loads(merged)["hooks"]
    assert (hooks["Stop"], hooks["PreToolUse"]) == ([{"command": "notify"}, GATE], [GATE])
    before, after = tomllib.loads(text), tomllib.loads(FORMAT.without_ours(merged, changes))
    assert after == before | {"features": before.get("features", {}) | {"hooks": True}}


def test_an_edit_that_would_change_what_other_settings_mean_is_refused():
    text = 'hooks.Stop = [{command = "notify"}]\nmodel = "a"\n'
    with pytest.raises(ClientError, match="cannot be edited safely"):
        FORMAT.merge(text, {"Stop": [GATE], "PreToolUse": [GATE]}, FileChanges())


def test_a_new_policy_replaces_our_entries_and_drops_the_events_that_it_no_longer_needs():
    changes = FileChanges()
    first = FORMAT.merge("", {"Stop": [GATE], "PreToolUse": [GATE, {"policyhub": "a"}]}, changes)
    second = FORMAT.merge(first, {"PreToolUse": [GATE]}, changes)
    assert tomllib.loads(second) == {"features": {"hooks": True}, "hooks": {"PreToolUse": [GATE]}}


def test_hooks_are_switched_on_again_where_only_the_switch_was_deleted():
    changes = FileChanges()
    merged = FORMAT.merge("", {"Stop": [GATE]}, changes)
    again = FORMAT.merge(merged.replace("hooks = true", ""), {"Stop": [GATE]}, changes)
    assert tomllib.loads(again) == tomllib.loads(merged)


def test_hooks_stay_switched_on_for_an_entry_that_someone_added_after_ours():
    changes = FileChanges()
    merged = FORMAT.merge("", {"Stop": [GATE]}, changes)
    assert tomllib.loads(FORMAT.without_ours(merged + THEIRS, changes)) == {
        "features": {"hooks": True},
        "hooks": {"Stop": [{"command": "notify"}]},
    }


@pytest.mark.parametrize(("added", "left"), [(True, None), (False, "/opt/policyhub/bin")])
def test_codexs_managed_dir_goes_if_an_earlier_client_added_it(added, left):
    changes = FileChanges(added=[("hooks", "managed_dir")] * added)
    text = '[features]\nhooks = true\n[hooks]\nmanaged_dir = "/opt/policyhub/bin"\n'
    merged = FORMAT.merge(text, {"Stop": [{"policyhub": "gate"}]}, changes)
    assert tomllib.loads(merged)["hooks"].get("managed_dir") == left
