"""A fleet follows a restored server, whatever was signed after the backup."""

import pytest

from tests.e2e.test_format_1 import release  # noqa: F401
from tests.support.hub import Hub
from tests.support.laptop import Laptop
from tests.support.policies import set_text
from tests.support.processes import BIN, run
from tests.support.quick_laptop import QuickLaptop


@pytest.fixture
def first(release):  # noqa: F811
    """The first release's two commands."""
    return {"server": [*release, "policyhub"], "client": [*release, "agentclient.cli"]}


def sets_after_sync(laptop):
    laptop.sync()
    status = laptop.status()
    assert status["health"] == "ok"
    return [each["name"] for each in status["sets"]]


def publish_many(hub):
    hub.api("POST", "publish/", {"files": [{"text": set_text(f"s{n}")} for n in range(151)]})


def restore(hub):
    hub.program = [BIN / "policyhub"]
    return hub.local("restore", "backup.zip", "--replace").stdout


def test_old_and_new_clients_follow_two_restores_of_an_old_backup(first, tmp_path):
    hub, laptops = Hub(tmp_path / "hub"), [Laptop(tmp_path / "old"), QuickLaptop(tmp_path / "new")]
    hub.program, laptops[0].argv[:1] = first["server"], first["client"]
    with hub:
        hub.publish(set_text())
        for laptop in laptops:
            laptop.enroll(hub.enrollment())
        hub.local("backup", "backup.zip")
    for _ in range(2):
        with hub:
            publish_many(hub)
            assert [len(sets_after_sync(laptop)) for laptop in laptops] == [152, 152]
        restore(hub)
        with hub:
            assert [sets_after_sync(laptop) for laptop in laptops] == [["base"], ["base"]]


def test_a_key_holder_with_the_first_release_signs_for_a_restored_server(first, tmp_path):
    hub, laptop = Hub(tmp_path / "hub"), QuickLaptop(tmp_path / "laptop")

    def sign():
        env = hub.env | {"POLICYHUB_TOKEN": hub.token}
        run([*first["server"], "sign", "--yes", "--key", "key.pem"], env=env, cwd=hub.folder)

    with hub:
        hub.publish(set_text())
        hub.cli("keys", "generate", "key.pem", "--no-passphrase")
        hub.cli("keys", "offline", "--root", "key.pub", "--targets", "key.pub", check=False)
        sign()
        laptop.enroll(hub.enrollment())
        hub.local("backup", "backup.zip")
        hub.publish(set_text("later"), check=False)
        sign()
        assert sets_after_sync(laptop) == ["base", "later"]
    assert "policyhub sign" in restore(hub)
    with hub:
        laptop.sync(check=False)
        assert len(laptop.status()["sets"]) == 2
        sign()
        assert sets_after_sync(laptop) == ["base"]
