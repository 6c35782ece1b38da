"""The checker as a program, for `policyhub-agent backtest`. The client's packages hold it."""

import sys

from policyhub.authoring.checking import check, read_file
from policyhub.authoring.compiler import canonical
from policyhub.errors import Refused


def main(path: str) -> None:
    """Print the file's release as JSON, or else its errors, and exit 1."""
    try:
        report = check(read_file(path))
    except (Refused, OSError) as error:
        sys.exit(str(error))
    if report.release is None:
        sys.exit("\n".join(f"{path}, {error}" for error in report.errors))
    sys.stdout.buffer.write(canonical(report.release))
