"""The spool on Windows, with the package's own Python under Wine."""

import json
import os

import pytest

from agentclient.ledger import findings
from tests.support.wine import HOME

pytestmark = pytest.mark.system

KEY = "ab" * 32
START = f"""
import ctypes, json, os
from ctypes import byref, c_void_p, wintypes
from agentclient.ledger import chain, intake, spool, windows_owner
from agentclient.machine import Machine

machine = Machine()
match = dict(rule="a/b", verdict="deny", enforced=True, severity="high", release="ab")

def deny():
    record = dict(kind="call", agent="cursor", action=os.urandom(4).hex(), matches=[match])
    assert spool.append(machine, record | dict(workspaces=["C:/work"]))

def users():
    taken = intake.read_spools(machine, "{KEY}", with_subjects=False, flush=False)
    with chain.reading(machine) as ledger:
        events = [json.loads(link.body) for link in ledger.links()]
    return taken, [event["user"] for event in events if event["kind"] == "finding"]
"""


@pytest.fixture(scope="module")
def installed(new_windows, tmp_path_factory):
    with new_windows(tmp_path_factory.mktemp("wine"), installed=True) as windows:
        yield windows


@pytest.fixture
def python(installed, tmp_path):
    """Runs a program on a device of the test's own, and returns the JSON that it printed."""

    def run(program):
        start = START.replace("Machine()", f"Machine(root={'Z:' + str(tmp_path)!r})")
        done = installed.run(rf"{HOME}\runtime-0.1.0\python.exe", "-I", "-", input=start + program)
        return json.loads(done.stdout)

    return run


def test_an_account_is_its_sid_and_keeps_the_pseudonym_of_its_name(python):
    sid, login, names, workspaces, users = python("""
deny()
taken, found = users()
names = os.listdir(machine.spool_dir)
print(json.dumps([windows_owner.own_sid(), os.getlogin(), names, taken.workspaces, found]))
""")
    assert sid.startswith("S-1-5-21-") and names == [f"{sid}.ndjson"]
    assert (workspaces, users) == ([[sid, "C:/work"]], [findings.pseudonym(KEY, login)])


def test_a_new_file_names_its_owner_so_that_elevation_cannot_change_it(python):
    """Windows gives a file the token's default owner unless its creator names one. Wine goes by
    the Unix owner, so this looks at what is asked of it."""
    sid, asked = python("""
asked, create = [], windows_owner._kernel.CreateFileW

def watched(path, access, share, attributes, *rest):
    owner, security = c_void_p(), c_void_p(attributes._obj.descriptor)
    windows_owner._advapi.GetSecurityDescriptorOwner(security, byref(owner), byref(wintypes.BOOL()))
    asked.append(windows_owner.sid_text(owner))
    return create(path, access, share, attributes, *rest)

spool.prepare(machine)
windows_owner._kernel.CreateFileW = watched
deny()
spool.append_to(os.path.join(machine.journal_dir, "notes"), b"{}")
print(json.dumps([windows_owner.own_sid(), asked]))
""")
    assert asked == [sid, sid]


def test_a_file_that_is_anothers_is_not_written_to(python, tmp_path):
    if os.geteuid():
        pytest.skip("needs a file of another user's: run the tests as root")
    sid = python("spool.prepare(machine); print(json.dumps(windows_owner.own_sid()))")
    planted = tmp_path / "ProgramData/Policyhub/spool" / f"{sid}.ndjson"
    planted.touch()
    planted.chmod(0o666)
    os.chown(planted, 41_001, 41_001)
    assert len(python("deny(); deny(); deny(); print(json.dumps(users()[1]))")) == 3
    assert planted.read_bytes() == b"" and len(os.listdir(planted.parent)) == 2


def test_a_spool_of_the_first_release_is_still_read(python):
    """It was named after the account's name, in hex."""
    users = python("""
deny()
[path] = spool.own_files(machine.spool_dir)
os.rename(path, os.path.join(machine.spool_dir, os.getlogin().encode().hex() + ".ndjson"))
deny()
users()
print(json.dumps(users()[1]))
""")
    assert len(users) == 2 and len(set(users)) == 1


def test_a_sound_folder_is_not_taken_for_one_that_was_spoilt(python):
    assert not python("""
from agentclient.sync import spool_folder, state_folder
machine = Machine("windows")
state_folder.prepare(machine)
for in_use in (False, True, True):
    spool_folder.repair(machine, in_use=in_use)
print(json.dumps(os.path.exists(chain.path(machine))))
""")
