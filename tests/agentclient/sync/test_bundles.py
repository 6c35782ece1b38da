import hashlib
import json

import pytest

from agentclient.errors import ClientError
from agentclient.sync import bundles
from agentclient.sync.trust import Target

DIGEST = hashlib.sha256(b"{}").hexdigest()


def bundle(**fields):
    return json.dumps({"format": 1, "metadata": {}, "targets": {DIGEST: "{}"}} | fields).encode()


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (bundle()[:-5], "not a whole bundle"),
        (bundle(format=2), "client too old"),
        (bundle(targets={DIGEST: "{}", "0" * 64: "{}"}), "damaged or altered"),
    ],
    ids=["cut off", "later format", "one target altered"],
)
def test_a_bundle_that_is_not_sound_is_refused_whole(data, why):
    with pytest.raises(ClientError, match=why):
        bundles.downloader(bundles.parse(data, "usb.json"))


def test_a_release_that_the_bundle_lacks_says_how_to_export_it():
    download = bundles.downloader(bundles.parse(bundle(), "usb.json"))
    assert download(Target(DIGEST, 2)) == b"{}"
    with pytest.raises(ClientError, match="--group"):
        download(Target("0" * 64, 2))
