"""Which of a device's agents count. The server's states and `status` both go by this."""

from collections.abc import Sequence

from agentclient.policy.messages import AgentReport

PROOF_SECONDS = 14 * 86_400


def heard(agent: AgentReport, now: float) -> bool:
    """Whether the agent has called the gate lately. A call from the far future is a wrong clock."""
    return agent.last_called > 0 and now - PROOF_SECONDS < agent.last_called < now + PROOF_SECONDS


def present(agent: AgentReport, now: float) -> bool:
    return agent.found or heard(agent, now)


def gate_state(agent: AgentReport) -> str:
    """The state of the file through which the agent calls the gate: its first layer."""
    return agent.layers[0].state if agent.layers else ""


def wired(agents: Sequence[AgentReport]) -> list[str]:
    """The names of the agents that are not left out on purpose."""
    return [agent.name for agent in agents if gate_state(agent) != "skipped"]


def counted(agents: Sequence[AgentReport], now: float) -> list[AgentReport]:
    """The agents that are found or have called. With none, the first that is to be wired."""
    wanted = [agent for agent in agents if agent.name in wired(agents)]
    return [agent for agent in agents if present(agent, now)] or [*wanted, *agents][:1]
