import pytest

from tests.support.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def integration(api, receiver):
    def add(kind="webhook", streams=("events",), **more):
        body = {"name": kind, "kind": kind, "url": receiver.url, "secret": "s3cret"}
        made = api("admin").post("/api/v1/integrations/", body | {"streams": streams} | more)
        assert made.status_code == 201, made.json()
        return f"/api/v1/integrations/{made.json()['id']}/"

    return add
