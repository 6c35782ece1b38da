import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.laptop import Laptop


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path / "it's a laptop")


@pytest.fixture
def owned_laptop():
    """A laptop whose developer is another user than root, who runs the client."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to act as another user")
    root = Path(tempfile.mkdtemp())
    root.chmod(0o755)
    laptop = Laptop(root)
    os.chown(laptop.home, 4242, 4242)
    yield laptop
    shutil.rmtree(root)
