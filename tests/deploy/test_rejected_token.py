"""A first install whose token is rejected stays installed, so its service has to run."""

import json

import pytest

from tests.deploy.test_deb import SETTINGS, service
from tests.support.processes import eventually

pytestmark = pytest.mark.system

ENABLED = "/etc/systemd/system/multi-user.target.wants/policyhub-agent.service"
# Debian's libraries are not in rpm's database.
INSTALL = {"deb": "dpkg --install", "rpm": "HOME=/root rpm --upgrade --nodeps"}
# The real systemctl makes the links. What needs a running systemd is noted instead.
SYSTEMCTL = """#!/bin/sh
case "$1" in *enable* | disable) SYSTEMD_OFFLINE=1 exec /mnt/systemctl "$@" ;; esac
echo "$*" >>/mnt/calls
"""


@pytest.fixture
def rejected(host, hub):
    host.sh("mkdir -p /run/systemd/system && cp /usr/bin/systemctl /mnt/")
    host.write("/usr/bin/systemctl", SYSTEMCTL)
    host.write(SETTINGS, json.dumps(hub.enrollment() | {"token": "phe_wrong"}))


def is_started(host):
    calls = host.path("/mnt/calls")
    return host.path(ENABLED).is_symlink() and "restart policyhub-agent.service" in (
        calls.read_text().splitlines()
    )


@pytest.mark.parametrize("kind", INSTALL)
def test_the_service_is_started_and_enrolls_once_the_token_is_right(
    built, hub, host, rejected, kind
):
    done = host.sh(f"{INSTALL[kind]} {built(kind)}", check=False)
    assert "token" in done.stderr and (done.returncode or "scriptlet failed" in done.stderr)
    assert is_started(host) and host.status()["health"] == "failing"
    host.write(SETTINGS, json.dumps(hub.enrollment()))
    with service(host):
        eventually(lambda: host.status()["health"] == "ok")
    assert host.verdict("forbidden") == "deny"


def test_an_upgrade_of_the_rpm_starts_a_service_that_an_earlier_one_left_out(
    built, hub, host, rejected
):
    host.sh(f"{INSTALL['rpm']} {built('rpm')}", check=False)
    host.sh(f"rm -f {ENABLED} /mnt/calls")
    host.write(SETTINGS, json.dumps(hub.enrollment()))
    host.sh(f"{INSTALL['rpm']} {built('rpm', '0.1.1')}")
    assert is_started(host) and host.verdict("forbidden") == "deny"

    # Once the device has enrolled, a disabled service is an administrator's choice.
    host.sh(f"rm {ENABLED} && {INSTALL['rpm']} --replacepkgs {built('rpm', '0.1.1')}")
    assert not host.path(ENABLED).is_symlink()
    assert (host.status()["version"], host.verdict("forbidden")) == ("0.1.1", "deny")
    host.sh("HOME=/root rpm --erase policyhub-agent")
    assert not host.path("/etc/cursor/hooks.json").exists()
