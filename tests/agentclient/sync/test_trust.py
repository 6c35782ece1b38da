import hashlib
import time
from datetime import UTC, datetime, timedelta

import pytest
from securesystemslib.signer import CryptoSigner
from tuf.api.metadata import Metadata, MetaFile, Root, Snapshot, TargetFile, Targets, Timestamp

from agentclient.machine import Machine
from agentclient.sync import trust
from agentclient.sync.failures import Failure

ROLES = ("root", "timestamp", "snapshot", "targets")


class Repository:
    """Signs whatever it is told to, as a faulty or stolen server would."""

    def __init__(self, days=3_650):
        self.signers = {role: CryptoSigner.generate_ed25519() for role in ROLES}
        self.roots = {}
        self._sign_root([], days)
        self.pin = hashlib.sha256(self.roots["1.root.json"].encode()).hexdigest()

    def rotate(self, role, *, endorsed=True):
        outgoing = [self.signers["root"]] if role == "root" and endorsed else []
        self.signers[role] = CryptoSigner.generate_ecdsa()
        self._sign_root(outgoing, 3_650)

    def publish(self, version, *, expired=None, **signers):
        index = {"index.json": TargetFile.from_data("index.json", b"%d" % version, ["sha256"])}
        parts = (
            Targets(version, targets=index),
            Snapshot(version, meta={"targets.json": MetaFile(version)}),
            Timestamp(version, snapshot_meta=MetaFile(version)),
        )
        return self.roots | {
            f"{part.type}.json": _signed(
                part, [(self.signers | signers)[part.type]], -1 if part.type == expired else 365
            )
            for part in parts
        }

    def _sign_root(self, outgoing, days):
        root = Root(len(self.roots) + 1, consistent_snapshot=False)
        for role, signer in self.signers.items():
            root.add_key(signer.public_key, role)
        text = _signed(root, [*outgoing, self.signers["root"]], days)
        self.roots[f"{root.version}.root.json"] = text


def _signed(part, signers, days):
    part.expires = datetime.now(UTC) + timedelta(days=days)
    metadata = Metadata(part)
    for signer in signers:
        metadata.sign(signer, append=True)
    return metadata.to_bytes().decode()


@pytest.fixture
def repository():
    return Repository()


@pytest.fixture
def update(tmp_path, repository):
    def update(offered, *, pin=repository.pin, later=0):
        machine = Machine(root=str(tmp_path))
        return trust.update(machine, pin, offered, first_root="", now=time.time() + later)

    return update


def refusal(update, offered, **options):
    with pytest.raises(Failure) as caught:
        update(offered, **options)
    return caught.value.code


def test_a_device_that_missed_several_rotations_of_every_key_catches_up(repository, update):
    update(repository.publish(1))
    for role in ROLES * 3:
        repository.rotate(role)
    assert update(repository.publish(2)).versions == dict.fromkeys(ROLES, 2) | {"root": 13}


def test_a_root_that_the_old_root_key_did_not_sign_is_refused(repository, update):
    update(repository.publish(1))
    repository.rotate("root", endorsed=False)
    assert refusal(update, repository.publish(2)) == "metadata-refused"


def test_a_key_stays_revoked_even_if_the_update_that_revoked_it_failed(repository, update):
    stolen = repository.signers["targets"]
    update(repository.publish(1))
    repository.rotate("targets")
    assert refusal(update, repository.publish(2, expired="timestamp")) == "metadata-expired"
    forged = repository.publish(3, targets=stolen)
    del forged["2.root.json"]
    assert refusal(update, forged) == "metadata-refused"


def test_older_metadata_is_refused_each_time_and_the_held_one_still_serves(repository, update):
    older = repository.publish(1)
    held = update(repository.publish(2))
    assert refusal(update, older) == refusal(update, older) == "metadata-refused"
    assert update({}).targets == held.targets


def test_rotating_keys_recovers_from_versions_that_a_thief_ran_ahead(repository, update):
    update(repository.publish(10**12))
    for role in ROLES[1:]:
        repository.rotate(role)
    assert update(repository.publish(2)).versions["timestamp"] == 2


@pytest.mark.parametrize("role", ROLES[1:])
def test_expired_metadata_is_refused(repository, update, role):
    assert refusal(update, repository.publish(1, expired=role)) == "metadata-expired"


def test_a_server_that_keeps_saying_nothing_is_new_is_found_out(repository, update):
    update(repository.publish(1))
    assert refusal(update, {}, later=400 * 86_400) == "metadata-expired"


def test_another_repository_is_refused(repository, update):
    assert refusal(update, Repository().publish(1)) == "wrong-root"
    update(repository.publish(1))
    assert refusal(update, Repository().publish(2)) == "metadata-refused"


@pytest.mark.parametrize(
    "text", ["", "<html>", "[]", '{"signed": 1}', "[" * 5_000, "x" * 10**6], ids=len
)
@pytest.mark.parametrize("name", ["2.root.json", "timestamp.json", "targets.json"])
def test_malformed_metadata_is_refused(repository, update, name, text):
    assert refusal(update, repository.publish(1) | {name: text}) == "metadata-refused"


def test_an_expiring_root_warns_from_ninety_days_ahead_and_an_expired_one_is_refused(update):
    for days, codes in ((91, []), (89, ["root-expiring"])):
        repository = Repository(days)
        trusted = update(repository.publish(1), pin=repository.pin)
        assert [warning.code for warning in trust.expiry_warnings(trusted, time.time())] == codes
    repository = Repository(-1)
    assert refusal(update, repository.publish(1), pin=repository.pin) == "metadata-expired"


def test_a_new_pin_forgets_all_that_was_trusted_under_the_old_one(repository, update):
    update(repository.publish(5))
    other = Repository()
    assert refusal(update, {}, pin=other.pin) == "wrong-root"
    assert update(other.publish(1), pin=other.pin).versions["targets"] == 1
