"""python-tuf's own client, reading the repository in the database as a device would."""

import hashlib
import json

from tuf.api.exceptions import DownloadHTTPError
from tuf.ngclient import FetcherInterface, Updater

from policyhub.signing import keyfiles, repository, signatures
from policyhub.signing.models import Metadata, Target
from policyhub.signing.rotation import NewKey, NewKeys, rotate


class Verifier(FetcherInterface):
    def __init__(self, folder):
        repository.initialize()
        folder.mkdir()
        self.folder = folder
        self.first_root = Metadata.objects.get(role="root", version=1).text.encode()

    def _fetch(self, url):
        version, _, role = url.rpartition("/")[2].removesuffix(".json").rpartition(".")
        row = Metadata.objects.filter(role=role, **({"version": version} if version else {})).last()
        if row is None:
            raise DownloadHTTPError(url, 404)
        return iter([row.text.encode()])

    def read(self, name="index.json"):
        """A verified target, or None if the repository does not name it."""
        updater = Updater(str(self.folder), "db://hub/", fetcher=self, bootstrap=self.first_root)
        info = updater.get_targetinfo(name)
        if info is None:
            return None
        data = Target.objects.get(pk=info.hashes["sha256"]).text.encode()
        assert hashlib.sha256(data).hexdigest() == info.hashes["sha256"]
        return json.loads(data)


def go_offline(folder, admin):
    """Hand the root and targets keys to a holder, who is returned."""
    holder = Holder(folder / "holder.pem")
    rotate(admin, dict.fromkeys(["root", "targets"], NewKeys([holder.key])))
    holder.sign(admin)
    assert signatures.offline() and not signatures.wanted()
    return holder


class Holder:
    """Someone with a key that the server never sees."""

    def __init__(self, path):
        self.path = path
        self.key = NewKey(keyfiles.generate(path), path.stem)
        self.signer = keyfiles.signer(path, str)

    def sign(self, actor):
        keyid = self.signer.public_key.keyid
        for wanted in signatures.wanted():
            if keyid in wanted.keyids:
                made = self.signer.sign(repository.pending(wanted.role).signed_bytes)
                signatures.add(actor, wanted.role, keyid, made.signature)
