from agentclient.ledger import requests
from agentclient.machine import Machine
from agentclient.policy.messages import ExemptionRequest


def asking(reference, reason="A hotfix", user="ab"):
    return ExemptionRequest(reference=reference, rule="base/rule", reason=reason, user=user)


def test_asking_again_replaces_only_that_users_request_for_that_denial(tmp_path):
    machine = Machine(root=str(tmp_path))
    requests.queue(machine, [asking("r1"), asking("r1", user="cd")])
    assert requests.queue(machine, [asking("r1", "A better reason")]) == 0
    assert requests.queued(machine) == [asking("r1", "A better reason"), asking("r1", user="cd")]


def test_a_request_that_was_sent_leaves_the_rest_queued(tmp_path):
    machine = Machine(root=str(tmp_path))
    requests.queue(machine, [asking("r1"), asking("r2")])
    requests.remove(machine, asking("r1"))
    assert requests.queued(machine) == [asking("r2")]
