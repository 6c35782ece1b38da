import pytest

from agentclient import examples, features
from agentclient.engine import conditions
from policyhub.authoring import packs
from tests.support.packs import all_packs, release_with
from tests.support.policy import policy

WRITTEN = {
    f"base/{name}.{rule['id']}": rule for name in packs.names() for rule in packs.load(name).written
}


@pytest.mark.parametrize("rule_id", WRITTEN)
def test_a_rule_catches_its_examples_and_no_pack_objects_to_its_harmless_ones(rule_id):
    rule = next(rule for rule in all_packs()["rules"] if rule["id"] == rule_id)
    given = WRITTEN[rule_id]["examples"]
    assert given["match"] and given["pass"] and rule["message"]
    assert [each for each in given["match"] if not examples.matches(rule, each)] == []
    for each in given["pass"]:
        simulation = examples.judge(policy(all_packs(), os=each.get("os", "linux")), each)
        assert [hit.rule["id"] for hit in simulation.hits] == [], each


def test_the_packs_use_every_private_condition_and_a_release_requires_them():
    required = features.required(all_packs())
    assert features.missing(required) == []
    oldest = release_with(*({"name": name, "version": 1} for name in packs.names()))
    assert {f"when:{name}" for name in conditions.MODULES} <= {
        *required,
        *features.required(oldest),
    }


@pytest.mark.parametrize(
    ("use", "command", "outcome"),
    [
        ({"name": "git", "protected": ["live"]}, "git push origin :live", "deny"),
        ({"name": "git", "protected": ["live"]}, "git push origin :main", "allow"),
        ({"name": "git", "protected": []}, "git push --force-with-lease --all", "allow"),
        ({"name": "git", "skip": ["clean"]}, "git clean -f", "allow"),
        ({"name": "git", "action": "ask"}, "git clean -f", "ask"),
        ({"name": "filesystem", "scratch": ["~/.cache"]}, "rm -r ~/.cache/pip", "allow"),
        ({"name": "filesystem", "scratch": []}, "rm -r /tmp/x", "deny"),
    ],
)
def test_a_set_adjusts_a_pack(use, command, outcome):
    simulation = examples.judge(policy(release_with(use)), {"shell": command})
    assert simulation.strictest.outcome == outcome


def test_a_version_that_extends_another_keeps_its_rules_in_their_order():
    before, after = packs.load("self-protection", 2), packs.load("self-protection", 3)
    assert after.rule_ids[: len(before.rule_ids)] == before.rule_ids
    assert after.rule("git-hooks") == before.rule("git-hooks")
    assert "/etc/opencode" in after.rule("agent-hooks")["file"]["paths"]
    assert "/etc/opencode" not in before.rule("agent-hooks")["file"]["paths"]
    assert (after.title, after.version) == (before.title, 3)
