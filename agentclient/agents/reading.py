"""From the bytes that a hook was given to a call, whatever those bytes are."""

from __future__ import annotations

from agentclient import lightjson
from agentclient.agents.protocol import UNKNOWN, Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.agents.protocol import Agent
    from agentclient.policy.release import OS

# Parsing costs some 80 bytes for each value, so 32 MB of `[],` would need gigabytes.
MAX_VALUES = 1_000_000


def read_call(agent: Agent, data: bytes, os: OS, fault: str = "") -> Call:
    """Never raises. A payload that cannot be used gives a call with a `fault`."""
    if not fault and _count_values(data) > MAX_VALUES:
        fault = f"the payload holds more than the limit of {MAX_VALUES:,} values"
    if not fault:
        try:
            payload = lightjson.loads(data[max(data.find(b"{"), 0) :].decode(errors="replace"))
            if isinstance(payload, dict):
                return agent.read(payload, os)
        except ValueError:
            pass
        except Exception as error:
            fault = f"the payload could not be read ({type(error).__name__})"
    try:
        call = agent.read(_salvage(data), os)
    except Exception:
        call = Call(agent.NAME, UNKNOWN, {})
    call.fault = fault or "the payload is not a JSON object"
    return call


def _count_values(data: bytes) -> int:
    """An upper bound, which is exact enough only where it matters."""
    if len(data) <= MAX_VALUES or sum(map(data.count, b",[{")) <= MAX_VALUES:
        return 0
    plain = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    if plain.count(b'"') > 4 * MAX_VALUES:
        return MAX_VALUES + 1
    return sum(map(b"".join(plain.split(b'"')[::2]).count, b",[{"))


def _salvage(data: bytes) -> dict[str, str]:
    """The event and the tool, where a broken payload leaves no doubt about them.

    A tool's arguments can hold the same keys, so a key that occurs twice proves nothing.
    """
    found = {}
    for key in ("hook_event_name", "tool_name"):
        marker = f'"{key}"'.encode()
        if data.count(marker) == 1:
            start = data.index(marker) + len(marker)
            between, *quoted = data[start : start + 200].split(b'"')
            if between.strip() == b":" and len(quoted) > 1:
                found[key] = quoted[0].decode(errors="replace")
    return found
