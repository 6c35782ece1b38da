"""Which proxy leads to the server, and why."""

import re
import sys
import urllib.request
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import urlsplit

from agentclient.sync.config import Config, is_loopback

_UNSET = "no proxy is set for the server"
_UNSET_ON_MACOS = f'{_UNSET} (a proxy script is not followed on macOS: use the "proxy" setting)'


class Route(NamedTuple):
    proxy: str  # empty for a direct connection
    reason: str  # it follows "since"

    def __str__(self) -> str:
        """The route and its reason in words, without the proxy's password."""
        host = self.proxy.rpartition("://")[2].rpartition("@")[2]
        way = f"through the proxy {host}" if host else "directly"
        return f"{way}, since {self.reason}"


def routes(config: Config) -> list[Route]:
    """The ways to the server, in the order in which to try them.

    The system's proxies are followed by a direct connection, since they may be for the office's
    network, or demand a Windows sign-in. A proxy that this client was given is the only way.
    """
    parts = urlsplit(config.server)
    if config.proxy:
        return [Route(config.proxy, 'the "proxy" setting names it')]
    if parts.scheme == "http" and is_loopback(parts.hostname or ""):
        return [Route("", "a proxy could read plain HTTP")]
    variables = urllib.request.getproxies_environment()
    if "no" in variables and urllib.request.proxy_bypass(parts.netloc):
        return [Route("", "the variable no_proxy names the server")]
    if "https" in variables:
        return [Route(_with_scheme(variables["https"]), "the variable https_proxy names it")]
    found = _of_system(config.server)
    return [*found, Route("", "the system's proxy failed")] if found[0].proxy else found


def from_lists(url: str, proxies: str, bypass: str, source: str) -> list[Route]:
    """The routes that one of Windows' proxy lists and its exceptions give for an https address."""
    named = [
        _with_scheme(address)
        for scheme, _, address in (entry.rpartition("=") for entry in _entries(proxies))
        if scheme.lower() in ("", "https")
    ]
    usable = [address for address in named if address.startswith(("http://", "https://"))]
    if usable and any(_is_exception(url, pattern) for pattern in _entries(bypass)):
        return [Route("", f"{source} exempts the server")]
    return [Route(address, f"{source} names it") for address in usable]


def _of_system(url: str) -> list[Route]:
    """Return the routes that the system's settings give: at least one."""
    if sys.platform == "win32":
        return _of_windows(url)
    return _fixed(url) or [Route("", _UNSET_ON_MACOS if sys.platform == "darwin" else _UNSET)]


def _fixed(url: str) -> list[Route]:
    """The proxy that macOS's network settings or the account's registry name outright."""
    proxy = urllib.request.getproxies().get("https")
    if not proxy or urllib.request.proxy_bypass(urlsplit(url).netloc):
        return []
    return [Route(_with_scheme(proxy), "the system's proxy setting names it")]


if sys.platform == "win32":
    from agentclient.sync import winhttp

    def _of_windows(url: str) -> list[Route]:
        """Return the routes that Windows' proxy script, settings or detection give.

        Detection comes last: it is on by default and slow, and the rest was chosen.
        """
        account, unset = winhttp.of_account(), _UNSET
        if account.script:
            source = f"the proxy script {account.script}"
            try:
                return _scripted(url, account.script, source)
            except OSError as error:
                unset = f"{source} cannot be fetched or run ({error})"
        machine = winhttp.of_machine()
        if found := (
            from_lists(url, account.proxies, account.bypass, "this account's proxy setting")
            or _fixed(url)
            or from_lists(url, machine.proxies, machine.bypass, "the machine's WinHTTP setting")
        ):
            return found
        if account.detect:
            with suppress(OSError):
                return _scripted(url, "", "the proxy script that this network offers")
        return [Route("", unset)]

    def _scripted(url: str, script: str, source: str) -> list[Route]:
        said = winhttp.of_script(url, script)
        named = from_lists(url, said.proxies, said.bypass, source)
        return named or [Route("", f"{source} names no proxy for the server")]


def _is_exception(url: str, pattern: str) -> bool:
    parts = urlsplit(url.lower())
    host = parts.hostname or ""
    if pattern.lower() == "<local>":
        return "." not in host and ":" not in host
    names = (host, f"{host}:{parts.port or 443}")
    return any(fnmatchcase(name, pattern.lower().removeprefix("https://")) for name in names)


def _entries(text: str) -> list[str]:
    return re.findall(r"[^;\s]+", text)


def _with_scheme(address: str) -> str:
    return address if "://" in address else f"http://{address}"
