"""The packages for ARM Linux, on a machine that is not one."""

import json

import pytest

from tests.deploy.test_deb import LAUNCHER, SETTINGS
from tests.support.programs import need

pytestmark = pytest.mark.system

RUNTIME = "/opt/policyhub/runtimes/arm"
PYTHON = f"{RUNTIME}/bin/python3"
LIBRARIES = "/usr/aarch64-linux-gnu"
# It takes a program's place and name, so the client's own child processes are emulated too.
# A binfmt handler would do the same, but for the whole machine.
EMULATED = '#!/bin/sh\nexec {qemu} -cpu cortex-a72 -L {libraries} -0 "$0" "$0.elf" "$@"\n'


def test_under_qemu_the_debs_client_enrolls_and_its_gate_judges(built, hub, host):
    qemu = need("qemu-aarch64", "qemu-user")
    need(f"{LIBRARIES}/lib/ld-linux-aarch64.so.1", "libc6-arm64-cross and libstdc++6-arm64-cross")
    host.write(SETTINGS, json.dumps(hub.enrollment()))
    host.sh(f"dpkg --force-architecture --unpack {built('deb-arm64')}")
    # The install's first step would make this copy, and take seconds for it under emulation.
    host.sh(f"mkdir /opt/policyhub/runtimes && mv /opt/policyhub/package {RUNTIME}")
    host.sh("mkdir /opt/policyhub/bin")
    for program, runs_as in ((PYTHON, PYTHON), (f"{RUNTIME}/bin/policyhub-launcher", LAUNCHER)):
        host.sh(f"mv {program} {runs_as}.elf")
        host.write(program, EMULATED.format(qemu=qemu, libraries=LIBRARIES))
        host.path(program).chmod(0o755)

    # It prints each problem, such as a self-test that fails for one of the agents.
    assert host.sh(f"{PYTHON} -I -m agentclient.packaged install").stdout == ""
    assert (host.verdict("ls && forbidden"), host.verdict("ls")) == ("deny", "allow")


@pytest.mark.parametrize(
    ("kind", "install", "said"),
    [
        ("deb-arm64", "dpkg --install", "does not match system (amd64)"),
        ("deb-arm64", "dpkg --add-architecture arm64 && dpkg --install", "Install the amd64 deb."),
        ("rpm-arm64", "HOME=/root rpm --upgrade --nodeps", "a different architecture"),
    ],
)
def test_the_wrong_architecture_is_refused_before_any_file_is_there(
    built, host, kind, install, said
):
    done = host.sh(f"{install} {built(kind)}", check=False)
    assert done.returncode and said in done.stderr
    assert not host.path("/opt/policyhub").exists()
