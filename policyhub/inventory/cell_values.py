"""What the words in an export's platform and status columns mean."""

import re

_PHONE = re.compile(
    r"\b(ios|ipados|iphone|ipad|ipod|android|aosp|tvos|apple ?tv|watchos|vision(os)?|chrome ?(os)?"
    r"|chromebook|mobile|phone|tablet|holographic)\b"
)
_SYSTEMS = {
    "macos": re.compile(r"\b(mac|darwin|os ?x)"),
    "windows": re.compile(r"\bwin"),
    "linux": re.compile(
        r"linux|suse|\b([kx]?ubuntu|debian|rhel|red hat|centos|fedora|amzn|arch|manjaro|kali|pop"
        r"|sles|gentoo|nixos|rocky|alma)"
    ),
}
# Excel saves TRUE and FALSE in its user's language.
_YES = {"true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"}
_NO = {"false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"}
_GONE = re.compile(r"un-?managed|not managed|retire|wipe|delete|removed")
_PRESENT = {"managed", "active"}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


def system(platform: str) -> str | None:
    """One of the client's systems, "" if unknown, or None where the client cannot run."""
    text = platform.casefold().replace("_", " ")
    if _PHONE.search(text):
        return None
    return next((name for name, pattern in _SYSTEMS.items() if pattern.search(text)), "")


def is_retired(field: str, status: str) -> bool | None:
    """Whether a cell of the `managed` or `removed` column means retired. None if it is unclear."""
    text = status.casefold()
    if not text or text in _PRESENT:
        return False
    if text in _YES or text in _NO:
        return (text in _YES) == (field == "removed")
    return True if _GONE.match(text) else None


def is_rounded(serial: str) -> bool:
    """Whether a spreadsheet has rounded the serial, as to 1.23457E+11, which many would share."""
    return _ROUNDED.fullmatch(serial) is not None
