"""Who owns a file on Windows, where `stat` does not say."""

import ctypes
import sys
from ctypes import byref, wintypes

assert sys.platform == "win32"

_OWNER_INFORMATION = 1


def owner(path: str) -> str:
    api = ctypes.WinDLL("advapi32", use_last_error=True)
    descriptor, needed = ctypes.create_string_buffer(1024), wintypes.DWORD()
    sid, defaulted = ctypes.c_void_p(), wintypes.BOOL()
    if not (
        api.GetFileSecurityW(path, _OWNER_INFORMATION, descriptor, len(descriptor), byref(needed))
        and api.GetSecurityDescriptorOwner(descriptor, byref(sid), byref(defaulted))
    ):
        raise ctypes.WinError(ctypes.get_last_error())
    name, domain = ctypes.create_unicode_buffer(257), ctypes.create_unicode_buffer(257)
    name_size, domain_size, use = wintypes.DWORD(257), wintypes.DWORD(257), wintypes.DWORD()
    api.LookupAccountSidW(None, sid, name, byref(name_size), domain, byref(domain_size), byref(use))
    return name.value or "unknown"
