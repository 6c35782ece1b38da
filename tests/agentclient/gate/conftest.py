import pytest

from tests.support.policy import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
