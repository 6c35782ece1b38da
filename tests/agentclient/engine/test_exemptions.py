"""What an exemption lifts, through the gate. Commands are judged and never run."""

import time

import pytest

from tests.support.policy import ScratchDevice, repository, rule

RULES = rule("shell", program="tool"), rule("shell", id="other", program="other")


@pytest.fixture
def device(tmp_path):
    """A device on which `base/rule` is lifted for the workspace's repository alone."""
    device = ScratchDevice(tmp_path)
    repository(device.workspace, origin="git@git.example.com:acme/shop.git")
    lifted = {"id": "1", "rule": "base/rule", "repo": "git.example.com/acme/shop"}
    return device.enforce(*RULES, exemptions=[lifted | {"expires": int(time.time()) + 600}])


def verdict(device, command, *roots):
    return device.shell(command, workspace_roots=[str(root) for root in roots])["permission"]


def test_it_lifts_its_own_rule_and_no_other(device):
    assert verdict(device, "tool", device.workspace) == "allow"
    assert verdict(device, "tool && other", device.workspace) == "deny"


def test_it_holds_neither_in_another_repository_nor_outside_any(device):
    blog = repository(device.home / "blog", origin="git@git.example.com:acme/shop-blog.git")
    (plain := device.home / "plain").mkdir()
    for folder in (blog, plain):
        answer = device.shell("tool", workspace_roots=[str(folder)])
        assert answer["permission"] == "deny" and "Use the pipeline." in answer["user_message"]


def test_it_does_not_hold_where_the_command_could_run_in_another_repository(device):
    blog = repository(device.home / "blog", origin="git@git.example.com:acme/blog.git")
    assert verdict(device, "tool", device.workspace, blog) == "deny"
