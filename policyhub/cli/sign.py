"""`policyhub sign`, for the key holder's machine."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from policyhub.cli.api import Api
from policyhub.cli.policy_as_code import EXIT_WAITING, print_diff
from policyhub.errors import Refused

if TYPE_CHECKING:
    from securesystemslib.signer import Signer

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("sign")
@click.option("--key", "files", type=_FILE, multiple=True, help="A private key in PEM form.")
@click.option(
    "--key-uri",
    "uris",
    type=(str, _FILE),
    multiple=True,
    metavar="URI PUBLIC_KEY",
    help="A key in a KMS or an HSM.",
)
@click.option("--renew-root", is_flag=True, help="Give the unchanged root a full lifetime.")
@click.option("--yes", "-y", is_flag=True, help="Show the change, and sign it without asking.")
def command(
    files: tuple[Path, ...], uris: tuple[tuple[str, Path], ...], renew_root: bool, yes: bool
) -> None:
    """Show what waits for your keys, and sign it. With nothing waiting, renew the index.

    The change is shown against what the key last signed, which is kept beside the key. Exits 3
    while other holders still have to sign.
    """
    if not files and not uris:
        raise click.UsageError("Name a key, with --key or --key-uri.")
    api, signers = Api.from_environment(), _signers(files, uris)
    if renew_root or not api.get("keys/signatures/"):
        api.post("keys/renew/", {"role": "root" if renew_root else "targets"})
    signed = 0
    while ours := [it for it in api.get("keys/signatures/") if signers.keys() & it["keyids"]]:
        _sign(api, ours[0], [signers[k] for k in ours[0]["keyids"] if k in signers], yes)
        signed += 1
    waiting = api.get("keys/signatures/")
    for wanted in waiting:
        click.echo(f"The {wanted['role']} metadata {_waits_for(wanted)}.")
    if waiting:
        raise SystemExit(EXIT_WAITING if signed else 1)
    done = "Signed. Devices follow at their next check-in."
    click.echo(done if signed else "The server holds the keys, and has renewed it.")


def _waits_for(wanted: dict[str, Any]) -> str:
    if wanted["lacking"] and wanted["keyids"]:
        return f"waits for other keys: {', '.join(keyid[:12] for keyid in wanted['keyids'])}"
    other = "targets" if wanted["role"] == "root" else "root"
    return f"has its signatures, and goes live together with the {other} metadata"


def _signers(
    files: tuple[Path, ...], uris: tuple[tuple[str, Path], ...]
) -> dict[str, tuple[Signer, Path]]:
    from securesystemslib.signer import Signer

    from policyhub.signing import keyfiles

    ask = partial(click.prompt, hide_input=True, err=True)
    found: list[tuple[Signer, Path]] = [
        (keyfiles.signer(path, partial(ask, f"Passphrase for {path}")), path) for path in files
    ]
    for uri, path in uris:
        public = keyfiles.public_key(path.read_text(errors="replace"))
        try:
            found.append((Signer.from_priv_key_uri(uri, public, ask), path))
        except Exception as error:  # each KMS and HSM library raises its own kinds
            raise Refused(f"Cannot use the key at {uri.partition('?')[0]}: {error}") from error
    return {signer.public_key.keyid: (signer, path) for signer, path in found}


def _sign(api: Api, wanted: dict[str, Any], signers: list[tuple[Signer, Path]], yes: bool) -> None:
    from agentclient.files import write_atomic
    from policyhub.policies import signing_preview
    from policyhub.signing import documents

    document = documents.load(wanted["metadata"])
    role, expires = document.signed.type, document.signed.expires
    content = signing_preview.content(document, wanted["files"], datetime.now(UTC))
    signer, path = signers[0]
    record_file = path.with_name(f"{path.stem}.signed-{role}.json")
    last_signed = json.loads(record_file.read_bytes()) if record_file.exists() else {}
    click.secho(f"The {role} metadata, valid until {expires:%Y-%m-%d}", bold=True)
    if not last_signed:
        click.echo(f"There is no record at {record_file}, so all of it is shown.")
    print_diff(parts := signing_preview.differences(role, last_signed, content))
    if not parts:
        click.echo("Nothing has changed since this key last signed.")
    if any(label.endswith(" candidate") for label in content.get("releases", ())):
        click.echo("The server can give a candidate to every device with no further signature.")
    if not yes and not click.confirm(f"Sign this with {path}?"):
        raise Refused("It was not signed.")
    made = signer.sign(document.signed_bytes)
    api.post("keys/signatures/", {"role": role, "keyid": made.keyid, "signature": made.signature})
    write_atomic(str(record_file.resolve()), json.dumps(content).encode())
