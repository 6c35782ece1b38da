"""What is in the packages."""

import json
import re
from pathlib import Path

import pytest

from deploy.packages.__main__ import FORMATS
from policyhub.kits import package_files
from tests.support.processes import run

pytestmark = pytest.mark.system


NAMES = {
    "deb": "policyhub-agent_0.1.0_amd64.deb",
    "rpm": "policyhub-agent-0.1.0-1.x86_64.rpm",
    "deb-arm64": "policyhub-agent_0.1.0_arm64.deb",
    "rpm-arm64": "policyhub-agent-0.1.0-1.aarch64.rpm",
    "msi": "policyhub-agent-0.1.0-x64.msi",
    "macos": "policyhub-agent-0.1.0-macos-arm64.tar.gz",
    "macos-x86_64": "policyhub-agent-0.1.0-macos-x86_64.tar.gz",
}


@pytest.mark.parametrize("kind", FORMATS)
def test_a_package_is_small_and_has_its_checksum_and_sbom(built, kind):
    package = built(kind)
    assert package.name == NAMES[kind] and package.stat().st_size <= 40_000_000
    assert package.name in run(["sha256sum", "--check", "SHA256SUMS"], cwd=package.parent).stdout
    parts = json.loads(Path(f"{package}.cdx.json").read_text())["components"]
    assert {"python", "openssl", "tuf", "google-re2"} <= {part["name"] for part in parts}
    assert all(part["licenses"][0]["license"]["name"] for part in parts)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_package_carries_the_notice_of_everything_in_it(built, unpacked, kind):
    file, runtime = unpacked(kind)
    _, *pieces = re.split(r"(?m)^={100}\n(.*)\n={100}\n", file.read_text())
    sections = {
        title.split()[0]: text for title, text in zip(pieces[::2], pieces[1::2], strict=True)
    }
    listed = json.loads(Path(f"{built(kind)}.cdx.json").read_text())["components"]
    assert sections.keys() == {part["name"] for part in listed} | {"Code"}

    wheels = list(runtime.glob("**/site-packages/*.dist-info"))
    assert len(wheels) > 10
    for wheel in wheels:
        name, version = wheel.stem.split("-")
        section = sections[name.replace("_", "-")]
        assert f"pkg:pypi/{name.replace('_', '-')}@{version}" in {part["purl"] for part in listed}
        texts = [path.read_text().strip() for path in (wheel / "licenses").iterdir()]
        assert texts and all(text in section for text in texts), wheel.name
    for name, phrase in {
        "python": "PYTHON SOFTWARE FOUNDATION LICENSE",
        "openssl": "Apache License",
        "libexpat": "Expat maintainers",
        "libffi": "Anthony Green",
        "libzlib": "Mark Adler",
        "libsqlite": "public domain",
        "securesystemslib": "_vendor/ed25519/LICENSE",
        "cryptography": "\n  pyo3 ",
        "google-re2": "Abseil",
    }.items():
        assert phrase in sections[name], name
    assert ("Rich Felker" in sections["Code"]) == kind.startswith(("deb", "rpm"))
    if kind == "msi":
        assert "MICROSOFT SOFTWARE LICENSE TERMS" in sections["vc14_runtime"]
        assert (runtime / "licenses/vc14_runtime/LICENSE.DOCX").exists()
        assert "MinGW-w64" in sections["Code"]


def test_the_rpm_holds_the_client_alone_and_removes_hooks_only_on_removal(built):
    def query(*options):
        return run(["rpm", "--query", "--package", *options, built("rpm")]).stdout

    rows = query(
        "--queryformat", "[%{FILEUSERNAME} %{FILEMODES:perms} %{FILENAMES}\n]"
    ).splitlines()
    names = {row.split(" ", 2)[2] for row in rows}
    site = "/opt/policyhub/package/lib/python3.11/site-packages"
    assert {
        f"{site}/agentclient/__pycache__/relay.cpython-311.pyc",
        "/usr/bin/policyhub-agent",
    } <= names
    assert "/usr/lib/systemd/system/policyhub-agent.service" in names
    assert not {f"{site}/django", f"{site}/policyhub/settings.py", f"{site}/pip"} & names
    assert all(re.match(r"root (l|.....-..-)", row) for row in rows)
    assert 'if [ "$1" -eq 0 ]; then /opt/policyhub/package/lifecycle remove' in query("--scripts")
    assert "python" not in query("--requires")
    assert "THIRD-PARTY-NOTICES.txt" in query("--licensefiles")


@pytest.mark.parametrize("kind", ["deb", "rpm", "deb-arm64", "rpm-arm64"])
def test_the_server_files_a_linux_package_under_its_architecture(built, kind):
    form, _, architecture = kind.partition("-")
    read = package_files.identify(f"renamed.{form}", built(kind).read_bytes())
    assert read == (form, architecture or "x86_64")


@pytest.mark.parametrize(("kind", "architecture"), [("macos", "arm64"), ("macos-x86_64", "x86_64")])
def test_a_mac_payload_holds_what_build_pkg_needs(unpacked, kind, architecture):
    mac = unpacked(kind)[1].parents[4]
    needed = ("build-pkg", "daemon.c", "entitlements.plist", "VERSION", "scripts/postinstall")
    assert all((mac / name).is_file() for name in needed)
    assert (mac / "root/Library/LaunchDaemons/com.policyhub.agent.plist").is_file()
    assert (mac / "ARCHITECTURE").read_text() == f"{architecture}\n"
    check = mac / "scripts/preinstall"
    assert f"\nbuilt_for={architecture}\n" in check.read_text() and check.stat().st_mode & 0o100
