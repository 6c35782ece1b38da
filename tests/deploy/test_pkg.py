"""The pkg's scripts and daemon, run on Linux. Apple's tools are stand-ins that note their calls."""

import os
import plistlib
import shutil
import subprocess

import pytest

from policyhub.kits import generated
from tests.support.processes import run
from tests.support.programs import CHECKOUT, need

FILES = CHECKOUT / "deploy/packages/macos"
HOME = "Library/Application Support/Policyhub"
JOB = plistlib.loads((FILES / "com.policyhub.agent.plist").read_bytes())


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def moved(name, root):
    """The file's text, with the Mac's folders under `root`."""
    text = (FILES / name).read_text()
    return text.replace("/Library/", f"{root}/Library/").replace("/usr/local", f"{root}/local")


@pytest.fixture
def build(tmp_path):
    for tool in ("cc", "codesign", "pkgbuild", "xcrun", "shasum"):
        script(tmp_path / tool, f'echo {tool} "$@" >>{tmp_path}/calls')
    (tmp_path / "VERSION").write_text("0.1.0")
    (tmp_path / "ARCHITECTURE").write_text("x86_64\n")
    script(tmp_path / f"root{JOB['ProgramArguments'][0]}", "")
    shutil.copy(FILES / "build-pkg", tmp_path)

    def calls(*options):
        (tmp_path / "calls").write_text("")
        env = {"PATH": f"{tmp_path}:{os.defpath}"}
        done = run(["sh", tmp_path / "build-pkg", *options], env=env, check=False)
        return done.returncode or (tmp_path / "calls").read_text().splitlines()

    return calls


def test_build_pkg_signs_before_it_builds_and_notarises_after(build):
    assert build("--notary-profile", "p") == 2
    calls = build("--sign-code", "A", "--sign-installer", "B", "--notary-profile", "p")
    order = [*dict.fromkeys(call.split()[0] for call in calls)]
    assert order == ["cc", "codesign", "pkgbuild", "xcrun", "shasum"]
    assert any(call.startswith("pkgbuild") and "--sign B" in call for call in calls)
    assert any(call.endswith("/policyhub-launcher") and "--sign A" in call for call in calls)
    assert plistlib.loads((FILES / "entitlements.plist").read_bytes())


def test_build_pkg_builds_for_the_payloads_processor(build):
    compiled, _, packed, _ = build()
    assert "-arch x86_64 " in compiled and packed.endswith(" policyhub-agent-0.1.0-x86_64.pkg")


@pytest.mark.parametrize("built_for", ["arm64", "x86_64"])
@pytest.mark.parametrize(
    ("sysctl", "mac"),
    [("echo 1", "arm64"), ("echo 0", "x86_64"), ("echo unknown oid >&2; exit 1", "x86_64")],
)
def test_preinstall_refuses_the_other_kind_of_mac(tmp_path, built_for, sysctl, mac):
    script(tmp_path / "sysctl", sysctl)
    text = (FILES / "preinstall").read_text().replace("@ARCHITECTURE@", built_for)
    done = run(["sh", "-c", text], env={"PATH": f"{tmp_path}:{os.defpath}"}, check=False)
    refused = built_for != mac
    assert (done.returncode, f"Install the {mac} pkg." in done.stderr) == (refused, refused)


@pytest.mark.parametrize(("options", "signer"), [((), "-"), (("--sign-code", "A"), "A")])
def test_the_privacy_profile_names_what_launchd_starts_as_it_is_signed(
    build, tmp_path, options, signer
):
    [payload] = plistlib.loads(generated.privacy_profile({}))["PayloadContent"]
    [grant] = payload["Services"]["SystemPolicyDocumentsFolder"]
    assert ([grant["Identifier"]], grant["IdentifierType"]) == (JOB["ProgramArguments"], "path")
    identifier, file = grant["CodeRequirement"].split('"')[1], f"root{grant['Identifier']}"
    compiled, signed, *_ = build(*options)
    assert compiled.endswith(f"-o {file} daemon.c")
    assert signed.endswith(f"--options runtime --identifier {identifier} --sign {signer} {file}")
    assert (tmp_path / file).stat().st_mode & 0o011 == 0


def test_the_daemon_stays_the_services_parent_and_passes_on_a_stop_and_the_exit_code(tmp_path):
    daemon, compile_c = tmp_path / "daemon", [need("cc", "gcc"), "-Wall", "-Wextra", "-Werror"]
    run([*compile_c, "-o", daemon, "-xc", "-"], input=moved("daemon.c", tmp_path))
    missing = run([daemon], check=False)
    assert missing.returncode == 1 and "cannot start" in missing.stderr

    command = tmp_path / HOME / "bin/policyhub-agent"
    script(command, 'trap "exit 7" TERM; echo $PPID "$@"; for _ in $(seq 300); do sleep 0.1; done')
    with subprocess.Popen([daemon, "ignored"], stdout=subprocess.PIPE, text=True) as running:
        assert running.stdout.readline() == f"{running.pid} run\n"
        running.terminate()
    assert running.returncode == 7
    # launchd restarts a daemon only after an exit code other than 0.
    script(command, "kill -KILL $$")
    assert run([daemon], check=False).returncode


@pytest.mark.parametrize("status", [0, 1])
def test_postinstall_loads_the_daemon_anew_even_if_the_token_is_rejected(tmp_path, status):
    script(tmp_path / HOME / "package/bin/python3", f"exit {status}")
    script(tmp_path / "launchctl", f'echo "$@" >>{tmp_path}/calls; [ "$1" != print ]')
    env = {"PATH": f"{tmp_path}:{os.defpath}"}
    done = run(["sh", "-c", moved("postinstall", tmp_path)], env=env, check=False)
    first, *_, last = (tmp_path / "calls").read_text().splitlines()
    assert (done.returncode, first) == (status, f"bootout system/{JOB['Label']}")
    assert last == f"bootstrap system {tmp_path}/Library/LaunchDaemons/{JOB['Label']}.plist"
    assert (tmp_path / "local/bin/policyhub-agent").is_symlink()
