"""Which serial numbers and hardware UUIDs say anything about a machine. Needs no Django."""

import re

_PLACEHOLDER = re.compile(
    r"""TOBEFILLED.* | DEFAULT(STRING)? | (SYSTEM|CHASSIS|BASEBOARD|TYPE\d)?SERIAL(NUMBER|NO)?
    | NOT(SPECIFIED|APPLICABLE|AVAILABLE|SET|SETTABLE|PRESENT|DEFINED) | UNKNOWN | UNDEFINED
    | INVALID | UNAVAILABLE | NONE | NULL | EMPTY | NA | OEM | TBD | 0?123456(7|78|789|7890)?
    | 0123456789ABCDEF | SYS1234567890 | (?P<one>.)(?P=one)*""",
    re.VERBOSE,
)
# Shipped by whole lines of mainboards, in both byte orders.
_SHARED_UUIDS = {
    "03000200040005000006000700080009",
    "00020003000400050006000700080009",
    "12345678123456789abcdef012345678",
    "123456781234567890abcddeefaabbcc",
}


def serial_key(serial: str) -> str:
    """The form in which serials are compared; empty for a blank or a placeholder."""
    key = "".join(serial.upper().split())
    bare = re.sub(r"[\W_]", "", key)
    if not bare or _PLACEHOLDER.fullmatch(bare):
        return ""
    # Spreadsheets drop the leading zeros of a number.
    return key.lstrip("0") if key.isdecimal() else key


def uuid_key(uuid: str) -> str:
    """The form in which hardware UUIDs are compared; empty unless it is one of its own."""
    key = re.sub(r"[\s{}-]", "", uuid.lower())
    usable = re.fullmatch(r"[0-9a-f]{32}", key) and len(set(key)) > 1
    return key if usable and key not in _SHARED_UUIDS else ""
