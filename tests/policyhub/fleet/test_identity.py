import pytest

from policyhub.fleet.identity import serial_key, uuid_key


@pytest.mark.parametrize(
    "serial",
    [
        *("", " ", "0", "00000000", "-", "N/A", "None", "XXXXXXXX", "0123456789"),
        *("To Be Filled By O.E.M.", "Default string", "System Serial Number", "Not Specified"),
    ],
)
def test_a_placeholder_is_no_serial(serial):
    assert serial_key(serial) == ""


def test_serials_compare_without_case_spaces_or_leading_zeros():
    assert serial_key(" c02 xk1 ") == "C02XK1"
    assert serial_key("004812") == serial_key("4812") == "4812"


def test_only_a_uuid_of_the_machines_own_is_a_key():
    assert uuid_key("{4C4C4544-0042-3510-8052-B4C04F4E3732}") == "4c4c4544004235108052b4c04f4e3732"
    for shared in ("03000200-0400-0500-0006-000700080009", "F" * 32, "0" * 32, "unknown"):
        assert uuid_key(shared) == ""
