import pytest

from agentclient.errors import ClientError
from agentclient.install import committed
from tests.agentclient.install.policies import SHOP, policy, release, script, verbatim
from tests.support import cursor


def shop_policy(*hooks, scripts=()):
    bodies = dict.fromkeys(scripts, "#!/bin/sh\n")
    return policy(release("shop", "project", {"stop": [*hooks]}, repos=SHOP, scripts=bodies))


def commands(shop):
    entries = cursor.load(shop / ".cursor/hooks.json").get("stop", [])
    return [entry["command"] for entry in entries]


def test_a_hook_for_another_system_is_left_out_and_named(laptop):
    shop = laptop.repository()
    hooks = verbatim("shop/all", "all"), verbatim("shop/mac", "mac", os=["macos"])
    applied = committed.apply(shop_policy(*hooks), str(shop))
    assert commands(shop) == ["all"]
    assert applied.left_out == ["shop/mac is for another system, and a file serves all."]


def test_withdrawn_hooks_and_scripts_go_and_the_teams_own_hook_stays(laptop):
    shop = laptop.repository()
    (shop / ".cursor").mkdir()
    theirs = '{"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}'
    (shop / ".cursor/hooks.json").write_text(theirs)
    committed.apply(shop_policy(script("shop/scan", "scan.sh"), scripts=["scan.sh"]), str(shop))
    assert commands(shop) == ["theirs", f"{committed.SCRIPTS}/shop/scan.sh"]
    committed.apply(policy(), str(shop))
    assert commands(shop) == ["theirs"]
    assert not (shop / committed.SCRIPTS).exists()


@pytest.mark.parametrize("link", [".cursor", ".cursor/hooks"])
def test_nothing_is_written_or_deleted_through_a_link_in_the_repository(laptop, link):
    shop, elsewhere = laptop.repository(), laptop.home / "elsewhere"
    (kept := elsewhere / "policyhub/notes.txt").parent.mkdir(parents=True)
    kept.touch()
    (shop / link).parent.mkdir(exist_ok=True)
    (shop / link).symlink_to(elsewhere)
    with pytest.raises(ClientError, match="through a link"):
        committed.apply(shop_policy(script("shop/scan", "scan.sh"), scripts=["scan.sh"]), str(shop))
    assert sorted(elsewhere.rglob("*")) == [kept.parent, kept]
