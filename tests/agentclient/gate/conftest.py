import pytest

from tests.support.policy import ScratchDevice


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path)
