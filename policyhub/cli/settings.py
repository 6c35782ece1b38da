"""`policyhub settings set`."""

from typing import Any

import click

from policyhub.cli.api import Api
from policyhub.cli.policy_as_code import EXIT_WAITING
from policyhub.errors import Refused

_NO_SETTINGS = ("unsigned", "change")


@click.group("settings")
def command() -> None:
    """Change the fleet's settings."""


@command.command("set")
@click.argument("name")
@click.argument("value")
@click.option("-m", "--note", default="", help="Why, for the reviewer and the history.")
def set_one(name: str, value: str, note: str) -> None:
    """Change one setting, as in `settings set questions backtests`.

    A switch takes on or off. A list takes its items with commas between them, or "" for none.
    Exits 3 while the change awaits approval or a signature.
    """
    from policyhub.authoring.problems import suggest

    api, name = Api.from_environment(), name.strip().lower().replace("-", "_")
    now = {key: it for key, it in api.get("settings/").items() if key not in _NO_SETTINGS}
    if name not in now:
        raise Refused(f"This server has no setting {name}. {suggest(name, now)}")
    body = {name: _parsed(name, value.strip(), now[name]), "note": note}
    if name == "approvals":
        state = api.put("settings/approvals/", body)
    else:
        state = api.request("PATCH", "settings/", json=body)
    change = state["change"]
    if change and change["state"] == "review":
        click.echo(f"{name}: awaits approval at {api.url}/reviews/{change['id']}/.")
    elif name in state["unsigned"]:
        click.echo(f"{name}: awaits a signature; the key holder runs `policyhub sign`.")
    else:
        click.echo(f"{name}: {'now' if change else 'already'} {_shown(state[name])}.")
        return
    raise SystemExit(EXIT_WAITING)


def _parsed(name: str, value: str, current: Any) -> Any:
    """The value, as one of the type that the setting has."""
    if isinstance(current, list):
        return [item.strip() for item in value.split(",") if item.strip()]
    if isinstance(current, str):
        return value.lower()
    kind: click.ParamType[Any] = click.BOOL if isinstance(current, bool) else click.INT
    try:
        return kind.convert(value or "?", None, None)
    except click.BadParameter:
        wanted = "on or off" if isinstance(current, bool) else "a whole number"
        raise Refused(f"{name} takes {wanted}.") from None


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return (", ".join(value) or "empty") if isinstance(value, list) else str(value)
