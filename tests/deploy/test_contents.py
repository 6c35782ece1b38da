"""What is in the packages."""

import json
import re
import struct
from pathlib import Path

import pytest

from tests.support.processes import run

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def mac(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mac")
    run(["tar", "--extract", "--file", built("macos"), "--directory", folder])
    return next(folder.iterdir())


@pytest.mark.parametrize("kind", ["deb", "rpm", "msi", "macos"])
def test_a_package_is_small_and_has_its_checksum_and_sbom(built, kind):
    package = built(kind)
    assert package.stat().st_size <= 40_000_000
    assert package.name in run(["sha256sum", "--check", "SHA256SUMS"], cwd=package.parent).stdout
    parts = json.loads(Path(f"{package}.cdx.json").read_text())["components"]
    assert {"python", "openssl", "tuf", "google-re2"} <= {part["name"] for part in parts}
    assert all(part["licenses"][0]["license"]["name"] for part in parts)


@pytest.fixture
def unpacked(built, tmp_path, request):
    """unpacked("deb") is that package's notices file and its runtime's folder."""

    def unpack(kind):
        name = "THIRD-PARTY-NOTICES.txt"
        if kind == "macos":
            home = request.getfixturevalue("mac") / "root/Library/Application Support/Policyhub"
            return home / name, home / "package"
        if kind == "msi":
            run(["msiextract", "--directory", tmp_path, built(kind)])
            [home] = tmp_path.glob("**/Policyhub")
            return home / name, home / "runtime-0.1.0"
        if kind == "deb":
            run(["dpkg-deb", "--extract", built(kind), tmp_path])
            notices = "usr/share/doc/policyhub-agent/copyright"
        else:
            unpack_rpm = 'rpm2archive -n - <"$0" | tar -x'
            run(["sh", "-c", unpack_rpm, built(kind)], cwd=tmp_path)
            notices = f"usr/share/licenses/policyhub-agent/{name}"
            assert notices in run(["rpm", "-qp", "--licensefiles", built(kind)]).stdout
        return tmp_path / notices, tmp_path / "opt/policyhub/package"

    return unpack


@pytest.mark.parametrize("kind", ["deb", "rpm", "msi", "macos"])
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
        section = sections[wheel.name.partition("-")[0].replace("_", "-")]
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


def libraries(binary):
    """What a 64-bit Mach-O file loads, from its load commands."""
    data = binary.read_bytes()
    assert data[:8] == bytes.fromhex("cffaedfe0c000001"), f"{binary} is not for arm64"
    at = 32
    for _ in range(struct.unpack_from("<I", data, 16)[0]):
        command, size, name = struct.unpack_from("<III", data, at)
        if command == 0xC:
            yield data[at + name : at + size].split(b"\0")[0].decode()
        at += size


def test_the_mac_runtime_needs_nothing_but_itself_and_the_system(mac):
    package = mac / "root/Library/Application Support/Policyhub/package"
    binaries = [package / "bin/python3", *package.rglob("*.so"), *package.rglob("*.dylib")]
    needed = {name for binary in binaries for name in libraries(binary)}
    own = {name for name in needed if not name.startswith(("/usr/lib/", "/System/"))}
    assert own and own <= {f"@rpath/{file.name}" for file in (package / "lib").iterdir()}


def test_the_mac_payload_holds_what_build_pkg_needs(mac):
    needed = ("build-pkg", "daemon.c", "entitlements.plist", "VERSION", "scripts/postinstall")
    assert all((mac / name).is_file() for name in needed)
    assert (mac / "root/Library/LaunchDaemons/com.policyhub.agent.plist").is_file()
