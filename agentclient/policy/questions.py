"""What the server and the client agree on about questions."""

import math

from agentclient.policy.release import Period, Question, QuestionKind, Release, Settings

# The feature of a client that answers them.
FEATURE = "answer:questions"
# For each value of the setting `questions`, the kinds that it allows.
LEVELS: dict[str, tuple[QuestionKind, ...]] = {
    "off": (),
    "backtests": ("backtest",),
    "hunts": ("backtest", "hunt"),
}
MAX_DAYS = 30
OPEN_DAYS = 7  # for laptops to wake
# Different rules that a device answers in 24 hours, of each kind of question. Each tells a little.
RULES_A_DAY = 500
DAY = 86_400
_OF_RULES = ("rule:", "when:", "repos", "rewrite")  # how the features start that rules need


def allowed_kinds(settings: Settings | None) -> tuple[QuestionKind, ...]:
    return LEVELS.get(settings.get("questions", "off") if settings else "off", ())


def target(digest: str) -> str:
    return f"questions/{digest}.json"


def of_release(release: Release, kind: QuestionKind, days: int, now: float) -> Question:
    """The question about a release's rules in the last `days`. It has no number yet."""
    return {
        "format": release["format"],
        "id": 0,
        "kind": kind,
        "name": release["name"],
        "requires": [it for it in release["requires"] if it.startswith(_OF_RULES)],
        "devices": release["devices"],
        "repos": release["repos"],
        "except_repos": release["except_repos"],
        "rules": release["rules"],
        **period(days, now),
    }


def period(days: int, now: float) -> Period:
    until = math.ceil(now)
    return {"since": until - days * DAY, "until": until, "expires": until + OPEN_DAYS * DAY}
