import pytest

from agentclient.machine import Machine


@pytest.fixture
def machine(tmp_path):
    return Machine(root=str(tmp_path))
