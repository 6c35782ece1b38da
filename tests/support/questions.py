"""Questions that are asked straight in the database, and devices that speak their answers."""

from agentclient.features import FEATURES
from agentclient.policy.messages import QuestionAnswer, RuleCount
from policyhub.accounts.audit import Actor
from policyhub.policies import publishing, settings
from policyhub.questions import asking
from tests.support.policies import set_text
from tests.support.speaker import Speaker


def allow(level="hunts"):
    settings.propose(Actor.system("test"), {"questions": level})


def ask(kind="backtest", *, by=None, reason="An incident", text=None, **options):
    """By default about the rule `base/no-rm`."""
    [checked] = publishing.check([("", text or set_text(**options))])
    return getattr(asking, kind)(by or Actor.system("test"), asking.Terms(checked, reason=reason))


class Answerer(Speaker):
    """A device with today's client."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.check_in(features=sorted(FEATURES))

    def answer(self, question, total=100, days=30, deferred="", unread_users=0, **counts):
        """The server's status. The counts are for the question's first rule."""
        rules = [RuleCount(**{"rule": question.document["rules"][0]["id"]} | counts)] * bool(counts)
        message = QuestionAnswer(
            question=question.digest,
            deferred=deferred,
            actions=total,
            days=days,
            unread_users=unread_users,
            rules=rules,
        )
        return self.post("answers", message).status_code
