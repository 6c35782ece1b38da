from pathlib import PurePosixPath

import pytest

from policyhub.ui import spreadsheet


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("a\x1b[2Jb\0", r"a\x1b[2Jb\x00"),
        ("one\r\ntwo", r"one\r\ntwo"),
        ("\t=1", r"\t=1"),
        ("\x7f\x9b\u2028\u202e\ud800", r"\x7f\x9b\u2028\u202e\ud800"),
        (["\x07"], r"\x07"),
        (PurePosixPath("=\x07"), r"'=\x07"),
        ("Zoë\u00a0東京 C:\\tmp", "Zoë\u00a0東京 C:\\tmp"),
    ],
    ids=ascii,
)
def test_a_control_character_shows_as_its_escape(value, shown):
    assert list(spreadsheet.csv_lines(["name"], [[value]])) == ["name\r\n", f"{shown}\r\n"]
