import json
import os
import plistlib
from datetime import datetime
from pathlib import Path

import pytest

from agentclient.machine import Machine
from agentclient.sync import config_sources
from agentclient.sync.config import Config
from agentclient.sync.failures import Failure, Waiting

GOOD = {"server": "https://hub.example.com", "token": "abc-_123", "root_sha256": "ab" * 32}


@pytest.fixture
def machine(tmp_path):
    return Machine("macos", str(tmp_path))


def given(machine, data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return config_sources.load(machine, config_sources.from_json(data, "c.json"))


def deliver(machine, device_path, data):
    path = Path(machine.local(device_path))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_reads_the_same_however_it_was_saved_or_typed(machine, encoding):
    typed = {
        "Server": " https://hub.example.com/ ",
        "TOKEN": "abc-_123\r\n",
        "root_sha256": "AB" * 32,
        "groups": "backend, pilots;",
        "proxy": "",
    }
    data = json.dumps(typed, indent=1).replace("\n", "\r\n").encode(encoding)
    assert given(machine, data) == Config(**GOOD, groups=["backend", "pilots"])


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b'{\n"server": }', "line 2, column 11"),
        (b"", "line 1"),
        (b"[]", "JSON object"),
        (b"\xff\xff\xff", "not JSON"),
        ({"server": GOOD["server"]}, '"token", "root_sha256"'),
        (GOOD | {"sever": "x"}, 'Did you mean "server"'),
        (GOOD | {"server": "hub.example.com"}, '"server" must be an address'),
        (GOOD | {"server": "https://hub:port"}, '"server" must be an address'),
        (GOOD | {"server": "http://hub.example.com"}, "loopback only"),
        (GOOD | {"server": "http://127.0.0.1.example.com"}, "loopback only"),
        (GOOD | {"root_sha256": "abc"}, '"root_sha256" must be a SHA-256'),
        (GOOD | {"token": 7}, '"token" must be text'),
        (GOOD | {"groups": {"a": 1}}, '"groups" must be a list'),
        (GOOD | {"proxy": "socks5://a:1"}, '"proxy" must be an address'),
        (GOOD | {"paused_until": "soon"}, '"paused_until" must be a time'),
    ],
)
def test_bad_settings_are_refused_by_line_or_field(machine, data, complaint):
    with pytest.raises(Failure) as refusal:
        given(machine, data)
    assert str(refusal.value).startswith("c.json: ") and complaint in str(refusal.value)


@pytest.mark.parametrize("key", ["server", "token", "root_sha256", "groups"])
@pytest.mark.parametrize(
    "placeholder", ["$DEPARTMENT", "${TOKEN}", "{{token}}", "%TOKEN%", "[TOKEN]", "<token>", "$4"]
)
def test_an_unexpanded_placeholder_is_refused_by_name(machine, key, placeholder):
    with pytest.raises(Failure) as refusal:
        given(machine, GOOD | {key: placeholder})
    assert f'"{key}" still holds the placeholder {placeholder}' in str(refusal.value)


@pytest.mark.parametrize(
    "proxy", ["http://me:p%C3%A9%40ss@proxy:3128", "http://me:pa$word@proxy", "http://[::1]:3128"]
)
def test_a_proxy_with_an_awkward_password_is_no_placeholder(machine, proxy):
    assert given(machine, GOOD | {"proxy": proxy}).proxy == proxy


@pytest.mark.parametrize("form", [plistlib.FMT_XML, plistlib.FMT_BINARY])
def test_a_profile_may_arrive_late_and_wins_key_by_key(machine, form):
    with pytest.raises(Waiting, match="no settings yet"):
        config_sources.load(machine)
    config_sources.remember(machine, config_sources.ConfigSource("c.json", GOOD))
    profile = {"token": "newer", "groups": ["mac"], "PayloadUUID": "1"}
    deliver(machine, config_sources.PLIST, plistlib.dumps(profile, fmt=form))
    assert config_sources.load(machine) == Config(**GOOD | {"token": "newer"}, groups=["mac"])


def test_a_broken_profile_is_named(machine):
    deliver(machine, config_sources.PLIST, b"<?xml version='1.0'?><plist><dict><key>")
    with pytest.raises(Failure, match=r"com\.policyhub\.agent\.plist: not a property list"):
        config_sources.load(machine)


def test_of_the_delivered_file_and_the_one_given_to_enroll_the_newer_holds(tmp_path):
    machine = Machine("linux", str(tmp_path))
    config_sources.remember(machine, config_sources.ConfigSource("c.json", GOOD))
    data = json.dumps(GOOD | {"token": "delivered"}).encode()
    file = deliver(machine, "/etc/policyhub/config.json", data)
    for moment, token in ((0, GOOD["token"]), (2**32, "delivered")):
        os.utime(file, (moment, moment))
        assert config_sources.load(machine).token == token


@pytest.mark.parametrize(
    "until", [datetime(2030, 1, 1), "2030-01-01", "2030-01-01T01:00:00+01:00", 1893456000]
)
def test_a_pause_holds_even_beside_invalid_settings(machine, until):
    profile = {"server": "$URL", "paused_until": until, "pause_reason": "outage"}
    deliver(machine, config_sources.PLIST, plistlib.dumps(profile))
    assert config_sources.managed_pause(machine) == (1893456000, "outage")
