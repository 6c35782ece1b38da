import json
import pwd
import sys

import pytest

from agentclient.install.accounts import Account, with_callers
from agentclient.machine import Machine
from tests.support.dead_mount import DeadMount
from tests.support.host import DEVELOPER, Host
from tests.support.processes import environment, run
from tests.support.programs import CHECKOUT

APPLY = """
import json, os
from agentclient.install import layers
from agentclient.machine import Machine
from tests.agentclient.install.policies import EVERY_LAYER, policy

assert os.path.exists("/mnt/upper/etc"), "not the scratch machine"
outcome = layers.apply(Machine(), policy(*EVERY_LAYER))
print(json.dumps([[problem.code for problem in outcome.problems], outcome.warnings]))
"""


@pytest.mark.system
def test_a_home_on_a_dead_mount_is_named_and_costs_no_other_account():
    with Host() as host:
        host.sh("echo away:x:1501:1501::/home/away:/bin/sh >>/etc/passwd; mkdir /home/away")
        host.sh("echo homeless:x:1502:1502::/home/none:/bin/sh >>/etc/passwd")
        with DeadMount("/home/away", within=host.argv("")[:3]) as mount:
            argv = [*mount.enter, sys.executable, "-c", APPLY]
            codes, warnings = json.loads(run(argv, env=environment(PYTHONPATH=CHECKOUT)).stdout)
        assert codes == ["folder-hangs"] and "/home/away was not checked" in warnings[0]
        assert list(mount.callers.values()) == [1501]
        assert host.path("/home/dev/.cursor/hooks.json").stat().st_uid == DEVELOPER
        assert not host.path("/home/none").exists()


def test_a_person_whom_the_directory_does_not_list_is_known_by_their_hook_calls(monkeypatch):
    directory = {
        33: ("/var/www", "/bin/sh"),
        1002: ("/net/ann", "/bin/sh"),
        1003: ("/home/dev", "/bin/sh"),
        1004: ("/srv/job", "/usr/sbin/nologin"),
    }
    monkeypatch.setattr(
        pwd, "getpwuid", lambda uid: pwd.struct_passwd(("ann", "x", uid, uid, "", *directory[uid]))
    )
    dev = Account("1001", "dev", "/home/dev", 1001, 1001)
    found = with_callers(Machine("linux"), [dev], [*map(str, directory), "999999", "dev"])
    assert found == [dev, Account("1002", "ann", "/net/ann", 1002, 1002)]
