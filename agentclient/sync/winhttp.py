"""Windows' proxy settings, as WinHTTP gives them. Import it there only."""

import ctypes
import sys
from ctypes import byref, c_void_p, wintypes
from typing import NamedTuple

assert sys.platform == "win32"

_NO_PROXY = 1
_AUTO_DETECT, _CONFIG_URL = 1, 2
_BY_DHCP_AND_DNS = 3
_MILLISECONDS = 5_000

_http = ctypes.WinDLL("winhttp", use_last_error=True)
_http.WinHttpOpen.restype = c_void_p
_kernel = ctypes.WinDLL("kernel32")


class ProxySettings(NamedTuple):
    proxies: str = ""
    bypass: str = ""
    script: str = ""  # the address of a proxy auto-config file
    detect: bool = False  # whether to ask the network for one


class _AccountConfig(ctypes.Structure):
    _fields_ = [
        ("detect", wintypes.BOOL),
        ("script", c_void_p),
        ("proxies", c_void_p),
        ("bypass", c_void_p),
    ]


class _ProxyInfo(ctypes.Structure):
    _fields_ = [("access", wintypes.DWORD), ("proxies", c_void_p), ("bypass", c_void_p)]


class _ScriptOptions(ctypes.Structure):
    _fields_ = [
        ("flags", wintypes.DWORD),
        ("detect_by", wintypes.DWORD),
        ("script", wintypes.LPCWSTR),
        ("reserved", c_void_p),
        ("also_reserved", wintypes.DWORD),
        ("log_on", wintypes.BOOL),
    ]


def of_account() -> ProxySettings:
    """The Internet settings of the account that this process runs as. Empty if it has none."""
    config = _AccountConfig()
    _http.WinHttpGetIEProxyConfigForCurrentUser(byref(config))
    proxies, bypass, script = map(_take, (config.proxies, config.bypass, config.script))
    return ProxySettings(proxies, bypass, script, bool(config.detect))


def of_machine() -> ProxySettings:
    """What `netsh winhttp set proxy` sets."""
    info = _ProxyInfo()
    _http.WinHttpGetDefaultProxyConfiguration(byref(info))
    return _settings(info)


def of_script(url: str, script: str) -> ProxySettings:
    """What a proxy script says of `url`. Without a script's address, the network is asked for one.

    Raises OSError if there is no script, or it fails.
    """
    options = _ScriptOptions(_AUTO_DETECT, _BY_DHCP_AND_DNS)
    if script:
        options = _ScriptOptions(_CONFIG_URL, 0, script, log_on=True)
    info, session = _ProxyInfo(), c_void_p(_http.WinHttpOpen(None, _NO_PROXY, None, None, 0))
    try:
        _http.WinHttpSetTimeouts(session, *[_MILLISECONDS] * 4)
        if not _http.WinHttpGetProxyForUrl(session, url, byref(options), byref(info)):
            raise OSError(f"WinHTTP error {ctypes.get_last_error()}")
    finally:
        _http.WinHttpCloseHandle(session)
    return _settings(info)


def _settings(info: _ProxyInfo) -> ProxySettings:
    given = ProxySettings(_take(info.proxies), _take(info.bypass))
    return ProxySettings() if info.access == _NO_PROXY else given


def _take(pointer: int | None) -> str:
    """The text that WinHTTP put there, whose memory is then freed."""
    text = ctypes.wstring_at(pointer) if pointer else ""
    _kernel.GlobalFree(c_void_p(pointer))
    return text
