"""Whatever comes down the wire, a laptop runs only what was signed, and keeps the last good."""

import base64
import json
import time
import zlib
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from securesystemslib.signer import CryptoSigner
from tuf.api.metadata import Metadata

from agentclient import features
from tests.support.interceptor import Reply, rewritten


def assert_refused_then_mended(laptop, team, wire, code):
    done = laptop.sync(check=False)
    assert done.returncode == 1 and "last good policy stays" in done.stderr
    assert (laptop.status()["health"], laptop.problems()) == ("failing", [code])
    record = team.record(laptop)
    assert record["state"] == "failing" and code in json.dumps(record)
    assert (laptop.verdict("old"), laptop.verdict("new")) == ("deny", "allow")
    wire.rules.clear()
    laptop.sync()
    assert laptop.verdict("new") == "deny"
    assert team.record(laptop)["state"] == "proven"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda body: Reply(body=body.replace(b'"new"', b'"nop"')),
        lambda body: Reply(body=body + b" " * 10**6),
        lambda body: Reply(body=body, cut=True),
        lambda body: Reply(body=b"<html>Sign in</html>"),
    ],
    ids=["altered", "padded", "cut off", "html"],
)
def test_a_release_that_is_not_as_signed_is_refused(laptop, team, wire, downloads, spoil):
    digest = team.forbid("new")
    wire.rules["targets"] = lambda request: (
        spoil(request.forward().body) if digest in request.path else request.forward()
    )
    assert_refused_then_mended(laptop, team, wire, "release-refused")


def carrying(digest, change):
    """A rule for check-ins, which changes the packed target of this digest."""

    def rule(request):
        reply = request.forward()
        targets = json.loads(reply.body).get("targets", {})
        if digest in targets:
            targets[digest] = base64.b64encode(change(base64.b64decode(targets[digest]))).decode()
        return rewritten(reply, targets=targets)

    return rule


@pytest.mark.parametrize(
    "spoil",
    [
        lambda packed: zlib.compress(zlib.decompress(packed).replace(b'"new"', b'"nop"')),
        lambda packed: zlib.compress(zlib.decompress(packed) + b" " * 10**7),
        lambda packed: packed[:100],
    ],
    ids=["altered", "padded", "cut off"],
)
def test_so_is_one_that_comes_with_the_answer(laptop, team, wire, spoil):
    wire.rules["check-in"] = carrying(team.forbid("new"), spoil)
    assert_refused_then_mended(laptop, team, wire, "release-refused")


def test_one_that_cannot_be_unpacked_is_downloaded(laptop, team, wire):
    wire.rules["check-in"] = carrying(team.forbid("new"), lambda packed: b"not zlib")
    laptop.sync()
    assert laptop.verdict("new") == "deny"


def test_an_index_that_changes_nothing_here_is_still_verified(laptop, team, new_team, wire):
    def forged(request):
        reply = request.forward()
        same = base64.b64encode(zlib.compress(b'{"unchanged": true}')).decode()
        return rewritten(reply, targets=dict.fromkeys(json.loads(reply.body)["targets"], same))

    new_team().forbid("theirs")
    wire.rules["check-in"] = forged
    assert "cannot use the index" in laptop.sync(check=False).stderr
    assert (team.record(laptop)["state"], laptop.verdict("old")) == ("failing", "deny")


def test_replayed_older_metadata_is_refused(fresh, team, wire):
    answers = []
    wire.rules["check-in"] = lambda request: answers.append(request.forward()) or answers[-1]
    fresh.enroll(team.config)
    older = json.loads(answers[0].body)["metadata"]
    team.forbid("old", "other")
    fresh.sync()
    team.forbid("new")
    wire.rules["check-in"] = lambda request: rewritten(request.forward(), metadata=older)
    assert_refused_then_mended(fresh, team, wire, "metadata-refused")


def test_expired_metadata_is_refused_though_the_servers_key_signed_it(laptop, team, wire):
    def expired(request):
        reply = request.forward()
        metadata = json.loads(reply.body)["metadata"]
        timestamp = Metadata.from_bytes(metadata["timestamp.json"].encode())
        timestamp.signed.expires = datetime.now(UTC) - timedelta(days=1)
        timestamp.signatures.clear()
        for key in team.hub.home.rglob("*.pem"):
            timestamp.sign(CryptoSigner(load_pem_private_key(key.read_bytes(), None)), append=True)
        return rewritten(
            reply, metadata=metadata | {"timestamp.json": timestamp.to_bytes().decode()}
        )

    team.forbid("new")
    wire.rules["check-in"] = expired
    assert_refused_then_mended(laptop, team, wire, "metadata-expired")


def test_a_release_that_needs_a_newer_client_is_refused_whole(laptop, team, wire, monkeypatch):
    team.forbid("new", context=[{"at": "start", "text": "Be careful."}])
    monkeypatch.setattr(features, "FEATURES", features.FEATURES - {"context"})
    assert "client too old" in laptop.sync(check=False).stderr
    assert team.record(laptop)["state"] == "failing"
    assert (laptop.verdict("old"), laptop.verdict("new")) == ("deny", "allow")


def test_a_first_enrollment_with_a_wrong_root_writes_nothing_and_is_reported(fresh, team):
    done = fresh.enroll(team.config | {"root_sha256": "0" * 64}, check=False)
    assert done.returncode == 1 and "root_sha256" in done.stderr
    assert not fresh.system_file.exists()
    first = team.record(fresh)
    assert first["state"] == "failing"
    fresh.enroll(team.config)
    assert (team.record(fresh)["id"], team.record(fresh)["state"]) == (first["id"], "installed")


def test_a_wrong_root_never_replaces_settings_that_work(laptop, team):
    done = laptop.enroll(team.config | {"root_sha256": "0" * 64}, check=False)
    assert done.returncode == 1 and "root_sha256" in done.stderr
    assert laptop.verdict("old") == "deny"
    laptop.sync()


def test_a_device_gets_no_other_groups_release(downloads, laptop, team, new_team, wire):
    other = new_team()
    digest = other.forbid("theirs")
    laptop.sync()
    assert [each["name"] for each in laptop.status()["sets"]] == [team.name]
    request = next(request for request in wire.requests if request.route == "targets")
    request.path = f"/device/v1/targets/{digest}"
    assert request.forward().status in (403, 404)


def test_a_revoked_device_gets_nothing_and_keeps_enforcing(laptop, team, new_team):
    device = laptop.status()["device"]
    team.hub.api("POST", f"devices/{device}/revoke/", {})
    team.forbid("new")
    for done in (laptop.sync(check=False), laptop.enroll(team.config, check=False)):
        assert done.returncode == 1 and "revoked" in done.stderr
    assert (laptop.status()["health"], laptop.status()["device"]) == ("failing", device)
    assert (laptop.verdict("old"), laptop.verdict("new")) == ("deny", "allow")
    laptop.enroll(new_team().config)
    assert laptop.status()["device"] != device


@pytest.mark.parametrize("days", [-5, 5])
def test_a_clock_that_is_days_off_is_named_and_stops_nothing(laptop, team, monkeypatch, days):
    team.forbid("new")
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + days * 86_400)
    assert "clock is 5 days" in laptop.sync().stderr
    assert laptop.verdict("new") == "deny"
    laptop.sync()
    assert len(team.findings()) == 1


def test_a_clock_so_far_ahead_that_all_looks_expired_keeps_the_policy(laptop, monkeypatch):
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + 60 * 86_400)
    assert laptop.sync(check=False).returncode == 1
    assert laptop.problems() == ["clock", "metadata-expired"]
    assert laptop.verdict("old") == "deny"
    monkeypatch.undo()
    laptop.sync()
