"""Who owns a file on Windows, where `stat` does not say. Accounts are SIDs, as text."""

import ctypes
import functools
import sys
from ctypes import byref, c_void_p, wintypes

assert sys.platform == "win32"

import msvcrt  # noqa: E402

_FILE_OBJECT, _OWNER, _ACCESS_LIST = 1, 0x1, 0x4
_TOKEN_USER, _TOKEN_QUERY = 1, 0x8
# The C library's append mode seeks and then writes, so two hooks could overwrite each other. A
# handle that has the right to append, and not to write, cannot.
_APPEND_AND_INSPECT = 0x120084
_SHARE_ALL, _OPEN_ALWAYS, _DO_NOT_FOLLOW = 7, 4, 0x200000

_advapi = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = ctypes.c_ssize_t


class Attributes(ctypes.Structure):
    _fields_ = [("size", wintypes.DWORD), ("descriptor", c_void_p), ("inherit", wintypes.BOOL)]


def open_to_append(path: str) -> int:
    """A descriptor of the caller's own file, which is made if it is not there.

    What an elevated process makes belongs to Administrators unless it names the owner. The same
    person's other hooks could then not open it, and its records would not count as theirs.
    """
    security = c_void_p()
    convert = _advapi.ConvertStringSecurityDescriptorToSecurityDescriptorW
    check(convert(f"O:{own_sid()}", 1, byref(security), None), path)
    try:
        attributes = byref(Attributes(ctypes.sizeof(Attributes), security, False))
        handle = _kernel.CreateFileW(
            path, _APPEND_AND_INSPECT, _SHARE_ALL, attributes, _OPEN_ALWAYS, _DO_NOT_FOLLOW, None
        )
        check(handle != -1, path)
    finally:
        _kernel.LocalFree(security)
    if _owner(_advapi.GetSecurityInfo, wintypes.HANDLE(handle)) != own_sid():
        _kernel.CloseHandle(wintypes.HANDLE(handle))
        raise PermissionError(path)
    return msvcrt.open_osfhandle(handle, 0)


def owner(path: str) -> str:
    """Return the SID of a file's owner. Empty if the file is gone, or the caller is shut out."""
    return _owner(_advapi.GetNamedSecurityInfoW, path)


def access_list(path: str) -> bytes:
    """The access list as it is stored, or nothing if it cannot be read."""
    found, size = ctypes.create_string_buffer(65_536), wintypes.DWORD()
    known = _advapi.GetFileSecurityW(path, _ACCESS_LIST, found, len(found), byref(size))
    return found.raw[: size.value] if known else b""


def name(sid: str) -> str:
    """The account's name, without its domain. Empty if none is known, as can happen offline."""
    binary, use = c_void_p(), wintypes.DWORD()
    found, domain = ctypes.create_unicode_buffer(257), ctypes.create_unicode_buffer(257)
    sizes = byref(wintypes.DWORD(257)), byref(wintypes.DWORD(257))
    check(_advapi.ConvertStringSidToSidW(sid, byref(binary)))
    _advapi.LookupAccountSidW(None, binary, found, sizes[0], domain, sizes[1], byref(use))
    _kernel.LocalFree(binary)
    return found.value


@functools.cache
def own_sid() -> str:
    """The account that this process runs as, which elevation does not change."""
    token = wintypes.HANDLE()
    check(_advapi.OpenProcessToken(wintypes.HANDLE(-1), _TOKEN_QUERY, byref(token)))
    try:
        return token_sid(token)
    finally:
        _kernel.CloseHandle(token)


def token_sid(token: wintypes.HANDLE) -> str:
    user, size = ctypes.create_string_buffer(256), wintypes.DWORD()
    check(_advapi.GetTokenInformation(token, _TOKEN_USER, user, len(user), byref(size)))
    return sid_text(c_void_p.from_buffer(user))


def sid_text(sid: c_void_p) -> str:
    text = wintypes.LPWSTR()
    check(_advapi.ConvertSidToStringSidW(sid, byref(text)))
    try:
        return text.value or ""
    finally:
        _kernel.LocalFree(text)


def check(succeeded: int, path: str | None = None) -> None:
    if not succeeded:
        error = ctypes.WinError(ctypes.get_last_error())
        error.filename = path
        raise error


def _owner(ask: "ctypes._NamedFuncPointer", file: str | wintypes.HANDLE) -> str:
    sid, security = c_void_p(), c_void_p()
    if ask(file, _FILE_OBJECT, _OWNER, byref(sid), None, None, None, byref(security)):
        return ""
    try:
        return sid_text(sid)
    finally:
        _kernel.LocalFree(security)
