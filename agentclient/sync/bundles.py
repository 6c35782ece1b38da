"""Reading a bundle: the file that brings signed policy to a device with no way to the server."""

import hashlib

import msgspec

from agentclient.errors import ClientError
from agentclient.policy.messages import Bundle
from agentclient.sync.releases import LAST_GOOD_STAYS, Download, Unusable
from agentclient.sync.trust import Target


def parse(data: bytes, name: str) -> Bundle:
    try:
        bundle = msgspec.json.decode(data, type=Bundle)
    except (ValueError, RecursionError) as error:
        raise ClientError(f"{name} is not a whole bundle: {error}. Copy it again.") from error
    if bundle.format != 1:
        raise ClientError(f"{name} has format {bundle.format}: client too old. Upgrade it.")
    return bundle


def downloader(bundle: Bundle) -> Download:
    """Return a function that reads targets from the bundle. Any damage refuses the whole bundle."""
    contents = {digest: text.encode() for digest, text in bundle.targets.items()}
    if any(hashlib.sha256(data).hexdigest() != digest for digest, data in contents.items()):
        raise ClientError(f"The bundle is damaged or altered. Copy it again. {LAST_GOOD_STAYS}.")

    def download(target: Target) -> bytes:
        if target.digest not in contents:
            why = "the bundle lacks it. Export one with a `--group` for each of the device's groups"
            raise Unusable("release-withheld", why)
        return contents[target.digest]

    return download
