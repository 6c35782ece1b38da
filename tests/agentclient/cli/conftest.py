import pytest

from tests.support.policy import Desk
from tests.support.quick_laptop import QuickLaptop


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def client(desk, tmp_path, monkeypatch):
    """Runs `policyhub-agent` on the desk's device, from its workspace."""
    monkeypatch.chdir(desk.workspace)
    return QuickLaptop(tmp_path).agent
