"""`make bench`, or `make bench ARGS="gate client"`. docs/performance.md has the method."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

import pytest

SUITES = ("gate", "client", "questions", "embedded", "server")

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(SUITES)}.")
for name in sys.argv[1:] or SUITES:
    print(f"\n{name}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        try:
            import_module(f"tests.benchmarks.{name}").main(Path(folder))
        except pytest.skip.Exception as missing:
            sys.exit(f"This benchmark {missing}.")
