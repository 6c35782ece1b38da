"""From targets that are already verified as signed, to the device's policy."""

import hashlib
import json
import os

import pytest

from agentclient.engine import store
from agentclient.machine import Machine
from agentclient.policy import selection
from agentclient.sync import releases
from agentclient.sync.failures import Failure, Rejected, Unreachable
from agentclient.sync.trust import Target, Trusted
from tests.support.policy import release, rule

RULE = rule("shell", program="tool")


class Source:
    """Signed targets and their downloads, for one device. `answers` is by digest."""

    def __init__(self, root):
        self.machine = Machine("linux", str(root))
        self.index = {
            "format": 1,
            "sets": {},
            "settings": selection.default_settings(),
            "exemptions": [],
        }
        self.targets, self.answers, self.downloads = {}, {}, []

    def publish(self, number, name="base", channel="stable", **fields):
        document = release(RULE, name=name, number=number) | fields
        digest = self._sign(document)
        pointer = {"digest": digest, "number": number, "devices": document["devices"]}
        self.index["sets"].setdefault(name, {"stable": None, "candidate": None})[channel] = pointer
        return digest

    def sync(self, groups=(), **channels):
        """Puts the policy in force. Returns its release numbers, and the failures' codes."""
        self._sign(self.index, selection.INDEX_TARGET)
        self.policy, self.failures = releases.build_policy(
            self.machine,
            Trusted(targets=self.targets),
            self._download,
            device="7",
            groups=groups,
            channels=channels,
        )
        store.save(self.machine, self.policy)
        numbers = {one["name"]: one["number"] for one in self.policy["sets"]}
        return numbers, [failure.code for failure in self.failures]

    def _sign(self, document, path=""):
        data = json.dumps(document).encode()
        digest = hashlib.sha256(data).hexdigest()
        self.targets[path or selection.release_target(digest)] = Target(digest, len(data))
        self.answers[digest] = data
        return digest

    def _download(self, target):
        self.downloads.append(target.digest)
        if isinstance(answer := self.answers[target.digest], Exception):
            raise answer
        return answer


@pytest.fixture
def source(tmp_path):
    source = Source(tmp_path)
    source.publish(1)
    source.sync()
    source.downloads.clear()
    return source


def cached(source):
    folder = source.machine.state("private", "targets")
    return {name: os.path.join(folder, name) for name in os.listdir(folder)}


def test_nothing_is_downloaded_twice_and_the_cache_keeps_only_what_is_in_use(source):
    source.sync()
    assert source.downloads == []
    source.publish(2)
    source.sync()
    assert sorted(cached(source)) == sorted(source.downloads)


@pytest.mark.parametrize("spoil", [bytes.swapcase, lambda data: data * 2], ids=["same", "longer"])
def test_a_file_that_was_altered_in_the_cache_is_downloaded_again(source, spoil):
    for digest, path in cached(source).items():
        with open(path, "wb") as file:
            file.write(spoil(source.answers[digest]))
    assert source.sync() == ({"base": 1}, []) and len(source.downloads) == 2


def test_a_release_that_the_index_names_and_no_key_signed_is_refused(source):
    del source.targets[selection.release_target(source.publish(2))]
    assert source.sync() == ({"base": 1}, ["release-refused"])
    assert "not among the signed targets" in str(source.failures[0])


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"format": 2}, "client-too-old"),
        ({"requires": ["telepathy"]}, "client-too-old"),
        ({"mode": "sometimes"}, "release-refused"),
        ({"format": "one"}, "release-refused"),
    ],
)
def test_a_signed_release_that_cannot_be_used_holds_up_only_its_own_set(source, fields, code):
    source.publish(2, **fields)
    source.publish(1, "team")
    assert source.sync() == ({"base": 1, "team": 1}, [code])
    assert "stays in force for this set: release 1" in str(source.failures[0])


@pytest.mark.parametrize(
    ("answer", "code", "why"),
    [
        (b"{", "release-refused", "cut off or altered"),
        (b" " * 9_999, "release-refused", "not what was signed"),
        (Unreachable("cut-off", "Cut."), "release-refused", "cut off or altered"),
        (Unreachable("not-the-server", "", status=403), "release-withheld", "(HTTP 403)"),
        (Rejected("not-found", "Not yours.", 404), "release-withheld", "(Not yours)"),
    ],
    ids=["short", "other", "cut off", "filtered", "withheld"],
)
def test_a_failed_download_says_why_and_the_next_sync_recovers(source, answer, code, why):
    digest = source.publish(2)
    sound, source.answers[digest] = source.answers[digest], answer
    assert source.sync() == ({"base": 1}, [code]) and why in str(source.failures[0])
    source.answers[digest] = sound
    assert source.sync() == ({"base": 2}, [])


def test_a_pilot_that_cannot_use_the_candidate_takes_the_newest_stable_release(source):
    source.publish(2)
    source.publish(3, channel="candidate", format=2)
    assert source.sync(base="candidate") == ({"base": 2}, ["client-too-old"])


def test_a_set_that_stays_behind_does_not_keep_a_retired_one_alive(source):
    source.publish(1, "team")
    source.sync()
    del source.index["sets"]["team"]
    source.publish(2, format=2)
    assert source.sync() == ({"base": 1}, ["client-too-old"])


def test_the_servers_word_picks_only_a_candidate_that_the_index_names(source):
    assert source.sync(base="candidate") == ({"base": 1}, [])
    source.publish(2, channel="candidate")
    assert (source.sync()[0], source.sync(base="candidate")[0]) == ({"base": 1}, {"base": 2})


def test_an_index_of_a_later_format_changes_nothing(source):
    source.index["format"] = 2
    with pytest.raises(Failure, match="cannot use the index: client too old"):
        source.sync()


def test_a_device_takes_no_other_devices_or_groups_exemption(source):
    scopes = [{"device": "7"}, {"device": "8"}, {"group": "web"}, {"group": "lab"}, {"repo": "a/b"}]
    source.index["exemptions"] = [
        {"id": str(n), "rule": "base/rule", "expires": 2**33} | it for n, it in enumerate(scopes)
    ]
    source.sync(groups=["web"])
    assert [exemption["id"] for exemption in source.policy["exemptions"]] == ["0", "2", "4"]


def test_only_the_named_groups_send_their_commands(source):
    def level(*groups):
        source.sync(groups)
        return source.policy["settings"]["telemetry"]

    source.index["settings"]["telemetry"] = "commands"
    assert level() == "commands"
    source.index["settings"]["telemetry_groups"] = ["web"]
    assert (level("web"), level("lab")) == ("commands", "findings")


@pytest.mark.parametrize(
    ("devices", "taken"),
    [
        ({"os": ["linux"], "groups": ["web", "lab"]}, True),
        ({"os": ["macos"]}, False),
        ({"groups": ["lab"]}, False),
        ({"groups": ["web"], "except_groups": ["web"]}, False),
    ],
)
def test_a_device_takes_only_the_sets_for_its_system_and_groups(source, devices, taken):
    source.publish(1, "team", devices={"groups": [], "except_groups": [], "os": []} | devices)
    source.publish(1, "pilots-only", channel="candidate")
    assert source.sync(groups=["web"]) == ({"base": 1} | ({"team": 1} if taken else {}), [])
