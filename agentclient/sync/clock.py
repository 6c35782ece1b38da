"""Noticing that this device's clock differs from the server's.

A wrong clock makes valid signatures look expired, and ends exemptions at the wrong time.
"""

from agentclient.policy.messages import Problem

TOLERANCE = 600


def problems(skew: float) -> list[Problem]:
    """Return a problem if `skew`, the seconds ahead of the server, is too large.

    The text is rounded, so that the report stays the same from round to round.
    """
    size = abs(skew)
    if size <= TOLERANCE:
        return []
    amount = "over ten minutes"
    if size > 1.5 * 86_400:
        amount = f"{size / 86_400:.0f} days"
    elif size > 1.5 * 3_600:
        amount = f"{size / 3_600:.0f} hours"
    side = "ahead of" if skew > 0 else "behind"
    detail = f"This device's clock is {amount} {side} the server's. Turn on network time."
    return [Problem(code="clock", detail=detail)]
