import pytest

from tests.support.policy import ScratchDevice
from tests.support.quick_laptop import QuickLaptop


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path)


@pytest.fixture
def client(device, tmp_path, monkeypatch):
    """Runs `policyhub-agent` on the device's device, from its workspace."""
    monkeypatch.chdir(device.workspace)
    return QuickLaptop(tmp_path).agent
