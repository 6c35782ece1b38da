import json

import pytest

from agentclient.errors import ClientError
from agentclient.hook_files.formats import FileChanges
from agentclient.hook_files.json_hooks import JsonHooks

ENTRIES = {"Stop": [{"policyhub": "gate"}]}


class WithSwitch(JsonHooks):
    switches = {("options", "hooks"): True}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"options": {}, "hooks": []}', "hooks must be an object"),
        ('{"options": {}, "hooks": {"Stop": {}}}', "hooks.Stop must be a list"),
        ('{"options": 1}', "options must be an object"),
    ],
)
def test_settings_of_another_shape_are_refused_by_their_key(text, cause):
    with pytest.raises(ClientError, match=cause):
        WithSwitch(repair=False).merge(text, ENTRIES, FileChanges())


@pytest.mark.parametrize(("now", "left"), [("true", {}), ("false", {"hooks": False})])
def test_a_setting_that_we_added_goes_with_us_unless_someone_has_changed_it(now, left):
    form, changes = WithSwitch(repair=False), FileChanges()
    merged = form.merge('{"options": {}}', ENTRIES, changes)
    assert json.loads(form.without_ours(merged.replace("true", now), changes)) == {"options": left}


def test_a_setting_that_was_there_before_us_stays():
    form, changes = WithSwitch(repair=False), FileChanges()
    text = '{"options": {"hooks": true}, "hooks": {"Stop": []}}'
    assert form.without_ours(form.merge(text, ENTRIES, changes), changes) == text


def test_what_was_set_aside_does_not_replace_what_has_taken_its_key_since():
    form, changes = JsonHooks(repair=True), FileChanges()
    form.merge('{"hooks": "broken"}', ENTRIES, changes)
    assert json.loads(form.put_back("{}", changes)) == {"hooks": "broken"}
    assert form.put_back('{"hooks": {}}', changes) == '{"hooks": {}}'
