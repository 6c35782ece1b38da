"""What an exemption lifts, through the gate. Commands are judged and never run."""

import time

import pytest

from tests.support.policy import Desk, repository, rule

RULES = rule("shell", program="tool"), rule("shell", id="other", program="other")


@pytest.fixture
def desk(tmp_path):
    """A device on which `base/rule` is lifted for the workspace's repository alone."""
    desk = Desk(tmp_path)
    repository(desk.workspace, origin="git@git.example.com:acme/shop.git")
    lifted = {"id": "1", "rule": "base/rule", "repo": "git.example.com/acme/shop"}
    return desk.enforce(*RULES, exemptions=[lifted | {"expires": int(time.time()) + 600}])


def verdict(desk, command, *roots):
    return desk.shell(command, workspace_roots=[str(root) for root in roots])["permission"]


def test_it_lifts_its_own_rule_and_no_other(desk):
    assert verdict(desk, "tool", desk.workspace) == "allow"
    assert verdict(desk, "tool && other", desk.workspace) == "deny"


def test_it_holds_neither_in_another_repository_nor_outside_any(desk):
    blog = repository(desk.home / "blog", origin="git@git.example.com:acme/shop-blog.git")
    (plain := desk.home / "plain").mkdir()
    for folder in (blog, plain):
        answer = desk.shell("tool", workspace_roots=[str(folder)])
        assert answer["permission"] == "deny" and "Use the pipeline." in answer["user_message"]


def test_it_does_not_hold_where_the_command_could_run_in_another_repository(desk):
    blog = repository(desk.home / "blog", origin="git@git.example.com:acme/blog.git")
    assert verdict(desk, "tool", desk.workspace, blog) == "deny"
