import pytest

from agentclient import examples
from agentclient.agents import registry
from agentclient.agents.wiring import wirings
from tests.support.packs import all_packs
from tests.support.policy import policy
from tests.support.programs import CHECKOUT


def test_every_folder_is_registered_under_its_own_name():
    folders = {path.parent.name for path in (CHECKOUT / "agentclient/agents").glob("*/protocol.py")}
    assert folders == {*registry.NAMES, registry.GENERIC}
    assert all(name == registry.load(name).NAME for name in folders)
    assert tuple(wiring.name for wiring in wirings()) == registry.NAMES


@pytest.mark.parametrize("os", ["linux", "macos", "windows"])
def test_the_self_protection_pack_guards_every_file_that_calls_the_gate(os):
    """A pack is reviewed as it is written, so a new agent's paths are added to it by hand."""
    packs = policy(all_packs(), os=os)
    for wiring in wirings():
        in_home = (wiring.user_file, wiring.fallback and wiring.fallback.file)
        for path in (wiring.system_files[os], *(f"~/{file}" for file in in_home if file)):
            hits = examples.judge(packs, {"write": path}).hits
            assert any(hit.rule["id"].endswith("agent-hooks") for hit in hits), path
