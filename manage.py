#!/usr/bin/env python
"""Django's commands. Unless POLICYHUB_HOME says otherwise, the data is in .home/ here."""

import os
import sys
from pathlib import Path

from policyhub.cli.main import main

if __name__ == "__main__":
    os.environ.setdefault("POLICYHUB_HOME", str(Path(__file__).resolve().parent / ".home"))
    main(["manage", *sys.argv[1:]])
