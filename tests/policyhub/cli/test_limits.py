"""The limits on policy sets and inventories, each in a process that could not hold the input."""

import sys
import zipfile

import pytest

from tests.support.processes import BIN, capped, run

HEAD = "schema: 1\nname: base\nlayer: enterprise\n"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
RULE = "- {{id: r{0}, shell: {{program: p{0}}}, message: Stop.}}\n"
READ_INVENTORY = """
import pathlib, sys
from policyhub.errors import Refused
from policyhub.inventory import columns, reading
try:
    reading.read(columns.find_table(pathlib.Path(sys.argv[1]).read_bytes(), {}), reading.Choices())
except Refused as refusal:
    print(refusal)
"""


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (lambda: ALIASES, "2 MB"),
        (lambda: f"description: {'x' * (3 << 20)}", "2 MB"),
        (lambda: "rules:\n" + "".join(map(RULE.format, range(5_001))), "5,000"),
    ],
)
def test_a_policy_set_past_a_limit_is_refused_by_name(tmp_path, body, limit):
    (tmp_path / "set.yaml").write_text(HEAD + body())
    argv = [BIN / "policyhub", "policy", "check", tmp_path / "set.yaml"]
    done = run(argv, check=False, preexec_fn=capped)
    assert done.returncode == 1 and limit in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("row", "count", "limit"),
    [(b"x" * (1 << 20), 1024, "100 MB unpacked"), (b"pc-1\n", 500_001, "500,000 rows")],
    ids=["bytes", "rows"],
)
def test_an_inventory_past_a_limit_is_refused_by_name(tmp_path, row, count, limit):
    with (
        zipfile.ZipFile(
            tmp_path / "list.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as zipped,
        zipped.open("list.csv", "w") as file,
    ):
        file.write(b"hostname\n")
        for _ in range(count):
            file.write(row)
    argv = [sys.executable, "-c", READ_INVENTORY, tmp_path / "list.zip"]
    assert limit in run(argv, preexec_fn=capped).stdout
