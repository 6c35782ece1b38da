"""The client's settings, checked. They have the same keys in JSON, plist and registry."""

import difflib
import ipaddress
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import urlsplit

import msgspec

from agentclient.sync.failures import Failure

REQUIRED = ("server", "token", "root_sha256")
PAUSE_KEYS = ("paused_until", "pause_reason")
KEYS = (*REQUIRED, "groups", "ca_file", "proxy", *PAUSE_KEYS)

# Variables of Jamf and shells, Intune and Ansible, Windows, MSI, Workspace ONE, and by hand.
_PLACEHOLDER = re.compile(
    r"\$\{[^}]*\}|\$\([^)]*\)|(?<![\w$-])\$\w+|\{\{.*?\}\}|%[A-Za-z_]\w{2,}%"
    r"|\[[A-Z_]{3,}\w*\]$|^\{\w+\}$|<[\w -]+>|^(?:REPLACE|CHANGE)[_ -]?ME$"
)


class Config(msgspec.Struct, kw_only=True, omit_defaults=True):
    server: str
    token: str
    root_sha256: str
    groups: list[str] = []
    ca_file: str = ""
    proxy: str = ""


def invalid(source: str, problem: str) -> Failure:
    return Failure("bad-settings", f"{source}: {problem}")


def clean(values: Mapping[str, object], source: str, *, strict: bool) -> dict[str, object]:
    """One source's settings in their normal form, without the blank ones.

    Unless `strict`, unknown keys pass: MDM adds its own, and may be ahead of this client.
    """
    cleaned: dict[str, object] = {}
    for spelt, value in values.items():
        key = spelt.strip().lower()
        if key in KEYS and value not in ("", None, []):
            try:
                cleaned[key] = _value(key, value)
            except ValueError as error:
                raise invalid(source, f'"{key}" {error}') from None
        elif key not in KEYS and strict:
            close = difflib.get_close_matches(key, KEYS, 1)
            hint = f'Did you mean "{close[0]}"?' if close else f"The keys are {', '.join(KEYS)}."
            raise invalid(source, f'"{spelt}" is not a setting. {hint}')
    return cleaned


def complete(cleaned: Mapping[str, object], source: str) -> Config:
    if missing := [f'"{key}"' for key in REQUIRED if not cleaned.get(key)]:
        raise invalid(
            source,
            f"no value for {', '.join(missing)}. `policyhub enrollment create` prints them all.",
        )
    return msgspec.convert(cleaned, Config)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _value(key: str, value: object) -> object:
    if key == "paused_until":
        return _moment(value)
    if key == "groups":
        names = re.split(r"[,;\n]", value) if isinstance(value, str) else value
        if not isinstance(names, list):
            raise ValueError("must be a list of names.")
        return [name for name in map(_text, names) if name]
    text = _text(value)
    if key == "server":
        return _server(text)
    if key == "proxy":
        return _address(
            text if "://" in text else f"http://{text}", "http://proxy.example.com:3128"
        )
    if key == "root_sha256":
        text = text.lower().removeprefix("sha256:")
        if not re.fullmatch(r"[0-9a-f]{64}", text):
            raise ValueError("must be a SHA-256 digest of 64 hexadecimal digits.")
    return text


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text.")
    value = value.strip()
    if not value.isprintable():
        raise ValueError("holds a control character.")
    if found := _PLACEHOLDER.search(value):
        raise ValueError(
            f"still holds the placeholder {found[0]}. Put the real value in its place, or check "
            "that your MDM expands this variable."
        )
    return value


def _address(text: str, example: str) -> str:
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            parts.hostname.encode("idna")
            if not (parts.query or parts.fragment or " " in text):
                return parts.geturl().rstrip("/")
    except ValueError:
        pass
    raise ValueError(f"must be an address such as {example}.")


def _server(text: str) -> str:
    address = _address(text, "https://policyhub.example.com")
    parts = urlsplit(address)
    if parts.username is not None:
        raise ValueError("must not hold a user name or password.")
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise ValueError("must start with https://. Plain HTTP is for loopback only.")
    return address


def _moment(value: object) -> int:
    """Unix seconds, from a plist's date, ISO 8601 text or a number. No zone means UTC."""
    try:
        if not isinstance(value, datetime):
            text = str(value).strip()
            value = (
                datetime.fromtimestamp(int(text), UTC)
                if text.isdigit() and len(text) != len("20270131")
                else datetime.fromisoformat(text)
            )
        return int(value.replace(tzinfo=value.tzinfo or UTC).timestamp())
    except (ValueError, OverflowError, OSError):
        raise ValueError("must be a time such as 2027-01-31T18:00:00Z.") from None
