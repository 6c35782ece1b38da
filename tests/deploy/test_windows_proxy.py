"""The packaged client under Wine, with Wine's own WinHTTP reading the settings and the script."""

import hashlib
import json
import ssl
import struct

import pytest

from tests.support.interceptor import Interceptor, Reply, private_certificate
from tests.support.processes import free_port

pytestmark = pytest.mark.system

CONNECTIONS = r"Software\Microsoft\Windows\CurrentVersion\Internet Settings\Connections"
ROOTS = r"HKLM\Software\Microsoft\SystemCertificates\Root\Certificates"
DIRECT, PROXY, SCRIPT = 1, 2, 4


def put(windows, key, name, value):
    windows.run("reg", "add", key, "/f", "/v", name, "/t", "REG_BINARY", "/d", value.hex())


def trust(windows, certificate):
    """In the system's store, since Wine 8 lacks the call that checks against a `ca_file`."""
    der = ssl.PEM_cert_to_DER_cert(certificate.read_text())
    digest = hashlib.sha1(der).digest()
    blob = struct.pack("<3I", 3, 1, 20) + digest + struct.pack("<3I", 32, 1, len(der)) + der
    put(windows, rf"{ROOTS}\{digest.hex().upper()}", "Blob", blob)


class Office:
    """A Windows, a server behind TLS, and a proxy that also serves the script."""

    def __init__(self, windows, settings, proxy):
        self.windows, self.settings, self.proxy = windows, settings, proxy
        self.address = f"127.0.0.1:{proxy.port}"

    def configure(self, *, account="", machine="", bypass="", script=None):
        """Detection stays off, since it would ask the real network."""
        url = "" if script is None else f"{self.proxy.url}/proxy.pac"
        text = f'function FindProxyForURL(url, host) {{ return "{script}"; }}'.encode()
        self.proxy.rules["*"] = lambda _: Reply(200 if script else 404, text)
        flags = DIRECT | (PROXY if account else 0) | (SCRIPT if url else 0)
        self._store("HKCU", "DefaultConnectionSettings", 0x46, flags, account, bypass, url)
        flags = DIRECT | (PROXY if machine else 0)
        self._store("HKLM", "WinHttpSettings", 0x18, flags, machine, bypass)

    def _store(self, hive, name, version, flags, *texts):
        value = struct.pack("<3I", version, 0, flags)
        value += b"".join(struct.pack("<I", len(text)) + text.encode() for text in texts)
        put(self.windows, rf"{hive}\{CONNECTIONS}", name, value + bytes(32))

    def run(self, *command, **more):
        """What the command printed, and whether it went through the proxy."""
        self.proxy.requests.clear()
        given = json.dumps(self.settings | more)
        done = self.windows.agent(*command, "--config", "-", input=given, check=False)
        return done.stdout, any(request.method == "CONNECT" for request in self.proxy.requests)

    def doctor(self, **more):
        said, proxied = self.run("doctor", "--json", **more)
        checks = [check for check in json.loads(said) if check["name"] == "proxy"]
        return " ".join(f"{check['result']}: {check['detail']}" for check in checks), proxied


@pytest.fixture(scope="module")
def office(new_windows, hub, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    authority = private_certificate(folder)
    with (
        new_windows(folder, installed=True) as windows,
        Interceptor(hub.port, authority) as front,
        Interceptor(front.port) as proxy,
    ):
        trust(windows, authority)
        yield Office(windows, hub.enrollment() | {"server": front.url}, proxy)


@pytest.mark.parametrize(
    ("settings", "proxied", "reason"),
    [
        ({}, False, "no proxy is set"),
        ({"machine": "{}"}, True, "the machine's WinHTTP setting names it"),
        ({"machine": "{}", "bypass": "<local>"}, False, "the machine's WinHTTP setting exempts"),
        ({"account": "https={}", "machine": "127.0.0.1:1"}, True, "this account's proxy setting"),
        ({"script": "PROXY {}", "account": "127.0.0.1:1"}, True, "proxy.pac names it"),
        ({"script": "DIRECT", "machine": "{}"}, False, "proxy.pac names no proxy"),
        ({"script": ""}, False, "proxy.pac cannot be fetched"),
        ({"script": "", "machine": "{}"}, True, "WinHTTP setting names it"),
    ],
)
def test_doctor_says_which_proxy_is_used_and_why(office, settings, proxied, reason):
    office.configure(**{name: text.format(office.address) for name, text in settings.items()})
    said, went_through = office.doctor()
    assert said.startswith("ok: Connected") and reason in said
    assert went_through == (office.address in said.partition("since")[0]) == proxied


def test_a_system_proxy_that_fails_is_passed_over_and_the_setting_is_not(office):
    nobody = f"127.0.0.1:{free_port()}"
    office.configure(machine=f"{nobody};{office.address}")
    said, proxied = office.doctor()
    assert proxied and said.startswith(f"warning: Cannot connect through the proxy {nobody}")
    said, proxied = office.doctor(proxy=nobody)
    assert not proxied and "failed:" in said and 'the "proxy" setting names it' in said

    office.configure(machine=nobody)
    assert "ok: Connected directly, since the system's proxy failed" in office.doctor()[0]
    said, _ = office.doctor(server=f"https://localhost:{free_port()}")
    assert "failed:" in said and "Without a proxy: Cannot reach" in said


def test_it_enrolls_through_the_proxy_that_a_script_names(office):
    office.configure(script=f"PROXY {office.address}")
    assert office.run("enroll")[1] and office.windows.verdict("forbidden") == "deny"
