"""Kits, fetched from a real server as an operator would."""

import io
import zipfile

from policyhub.cli.api import Api


def unpack(hub, mdm, folder, *installers):
    api = Api(hub.url, hub.token)
    for file in installers:
        api.upload("installers/", {"file": (file.name, file.read_bytes())})
    with zipfile.ZipFile(io.BytesIO(hub.raw("POST", "kits/", {"mdm": mdm}))) as archive:
        archive.extractall(folder)
    return folder / f"policyhub-{mdm}"
