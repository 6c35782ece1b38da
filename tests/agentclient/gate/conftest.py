import pytest

from tests.support import launchers
from tests.support.policy import ScratchDevice


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path)


@pytest.fixture(scope="session")
def sanitized(tmp_path_factory):
    return launchers.build_sanitized(tmp_path_factory.mktemp("launcher"))


@pytest.fixture(scope="session", params=["python", "native", "sanitized"])
def kind(request, tmp_path_factory):
    """Each kind of launcher, as `launchers.install` takes it."""
    if request.param == "native":
        return launchers.build_native(tmp_path_factory.mktemp("launcher"))
    return request.getfixturevalue("sanitized") if request.param == "sanitized" else None
