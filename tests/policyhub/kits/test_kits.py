import io
import json
import os
import plistlib
import re
import zipfile
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agentclient.hook_files import quoting
from agentclient.machine import Machine
from agentclient.sync import config, config_sources
from policyhub.fleet.models import EnrollmentToken
from tests.support.processes import run
from tests.support.programs import need
from tests.support.speaker import Speaker


@pytest.fixture
def kit(api, tmp_path, settings):
    settings.PUBLIC_URL = "https://hub.example.com"

    def unpack(mdm, **more):
        answer = api("operator").post("/api/v1/kits/", {"mdm": mdm} | more)
        with zipfile.ZipFile(io.BytesIO(answer.getvalue())) as archive:
            archive.extractall(tmp_path)
        return tmp_path / f"policyhub-{mdm}"

    return unpack


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("mdm", ["jamf", "kandji"])
def test_a_mac_kits_profile_gives_the_client_settings_that_enroll(kit, mdm, tmp_path):
    folder = kit(mdm, groups=["R&D <Berlin>"], proxy="proxy.example.com:3128")
    settings, daemon = plistlib.loads((folder / "policyhub.mobileconfig").read_bytes())[
        "PayloadContent"
    ]
    assert daemon["PayloadType"] == "com.apple.servicemanagement"
    managed = tmp_path / f"Library/Managed Preferences/{settings['PayloadType']}.plist"
    managed.parent.mkdir(parents=True)
    managed.write_bytes(plistlib.dumps(settings))
    read = config_sources.load(Machine("macos", str(tmp_path)))
    assert (read.server, read.proxy) == ("https://hub.example.com", "http://proxy.example.com:3128")
    assert Speaker(token=read.token).record.groups == ["R&D <Berlin>"]
    assert (folder / "uninstall.sh").exists()


@pytest.mark.parametrize("mdm", ["jamf", "kandji"])
def test_a_mac_kits_privacy_profile_installs_beside_the_other_and_opens_no_mail(kit, mdm):
    folder = kit(mdm)
    usual, privacy = (
        plistlib.loads((folder / f"{name}.mobileconfig").read_bytes())
        for name in ("policyhub", "policyhub-privacy")
    )
    assert privacy["PayloadIdentifier"] != usual["PayloadIdentifier"]
    [payload] = privacy["PayloadContent"]
    assert payload["PayloadType"] == "com.apple.TCC.configuration-profile-policy"
    assert {"SystemPolicyDesktopFolder", "SystemPolicyDocumentsFolder"} < set(payload["Services"])
    assert "SystemPolicyAllFiles" not in payload["Services"]


def test_an_uploaded_installer_joins_its_kits_and_another_file_is_refused(kit, api):
    def upload(name, content):
        file = {"file": SimpleUploadedFile(name, content)}
        return api("operator").post("/api/v1/installers/", file, format="multipart").status_code

    assert upload("agent.pkg", b"<html>") == upload("agent.tar.gz", b"xar!") == 400
    assert upload("old.pkg", b"xar!old") == upload("Agent 2.PKG", b"xar!new") == 201
    assert (kit("jamf") / "policyhub-agent.pkg").read_bytes() == b"xar!new"
    assert not list(kit("intune").glob("*.pkg"))


def test_settings_that_clients_would_refuse_make_no_kit_and_no_token(api, settings):
    settings.PUBLIC_URL = "https://hub.example.com"
    answer = api("operator").post("/api/v1/kits/", {"mdm": "jamf", "proxy": "$PROXY"})
    assert "placeholder" in answer.json()["detail"] and not EnrollmentToken.objects.exists()


@pytest.mark.parametrize(
    ("says", "result", "passes"),
    [
        (None, "not-installed", False),
        ("ok", "ok", True),
        ("paused", "paused", True),
        ("failing", "failing", True),
        ("<oops>", "failing", False),
    ],
)
def test_the_jamf_attribute_and_the_kandji_audit(kit, tmp_path, says, result, passes):
    def outcome(script):
        text = script.read_text().replace("/Library/", f"{tmp_path}/Library/")
        return run(["sh", "-c", text], env={"PATH": f"{tmp_path}:{os.defpath}"}, check=False)

    program(tmp_path / "launchctl", "true")
    if says:
        program(
            tmp_path / "Library/Application Support/Policyhub/bin/policyhub-agent", f"echo '{says}'"
        )
    assert outcome(kit("jamf") / "extension-attribute.sh").stdout == f"<result>{result}</result>\n"
    assert (outcome(kit("kandji") / "audit.sh").returncode == 0) == passes


@pytest.fixture
def pwsh(tmp_path):
    env = {"PATH": f"{tmp_path}:{os.defpath}", "HOME": str(tmp_path), "ProgramW6432": str(tmp_path)}
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return lambda *args: run(
        [need("pwsh", "PowerShell"), "-NoProfile", *args], env=env | quiet, check=False
    )


def test_the_intune_scripts(kit, pwsh, tmp_path):
    folder, agent = kit("intune"), tmp_path / "Policyhub/bin/policyhub-agent.exe"
    [rule] = json.loads((folder / "compliance.json").read_text())["Rules"]

    def complies():
        [line] = pwsh("-File", folder / "compliance.ps1").stdout.splitlines()
        return json.loads(line)[rule["SettingName"]] == rule["Operand"]

    def exits(*scripts):
        return [pwsh("-File", folder / f"{name}.ps1").returncode for name in scripts]

    assert (exits("detect-app", "detect-health", "remediate"), complies()) == ([1, 1, 1], False)
    program(agent, "echo ok")
    assert (exits("detect-health"), complies()) == ([0], True)
    for health, passes in (("paused", True), ("pending", False), ("failing", False)):
        program(agent, f"echo {health}")
        assert (exits("detect-health") == [0], complies()) == (passes, passes)
    detected = pwsh("-File", folder / "detect-app.ps1")
    assert detected.returncode == 0 and detected.stdout
    program(agent, "yes failing | head -999 >&2; exit 1")
    program(tmp_path / "schtasks.exe", f"touch {tmp_path}/started")
    remedy = pwsh("-File", folder / "remediate.ps1")
    assert (remedy.returncode, (tmp_path / "started").exists()) == (1, True)
    assert "failing" in remedy.stdout and len(remedy.stdout) <= 2048


def test_the_install_script_parses(kit, pwsh):
    """It needs a real registry to run."""
    parse = f"[scriptblock]::Create((Get-Content -Raw '{kit('intune')}/install.ps1')) | Out-Null"
    assert pwsh("-Command", parse).returncode == 0


def test_the_admx_offers_every_setting_and_all_its_references_resolve(kit):
    folder = kit("intune")
    admx, adml = (
        ElementTree.parse(folder / name) for name in ("policyhub.admx", "en-US/policyhub.adml")
    )
    assert {text.get("valueName") for text in admx.iterfind(".//{*}text")} == set(config.KEYS)
    assert {policy.get("key") for policy in admx.iterfind(".//{*}policy")} == {
        config_sources.REGISTRY_KEY
    }
    for kind, name in re.findall(r"\$\((\w+)\.(\w+)\)", (folder / "policyhub.admx").read_text()):
        assert adml.find(f".//{{*}}{kind}[@id='{name}']") is not None
    assert {box.get("refId") for box in adml.iterfind(".//{*}textBox")} == set(config.KEYS)


def test_powershell_reads_the_hook_command_as_it_is_meant(pwsh, tmp_path):
    launcher = tmp_path / "Program Files (x86)" / "it's $HOME `n \u2019 & ;" / "hook.exe"
    program(launcher, 'printf "%s|" "$@"')
    command = quoting.command("windows", str(launcher), "cursor", "hook", "base/a.b-c")
    assert pwsh("-Command", command).stdout.strip() == "cursor|hook|base/a.b-c|"
