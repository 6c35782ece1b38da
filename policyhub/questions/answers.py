"""What a device gets of a question, and what the server keeps of its answer."""

from datetime import UTC, datetime

from django.db import transaction

from agentclient.policy.messages import QuestionAnswer, RuleCount
from policyhub.errors import Conflict, Refused
from policyhub.fleet.models import Device
from policyhub.questions import asking, closing
from policyhub.questions.models import Match, Question, Recipient


def text_for(device: Device, digest: str) -> bytes | None:
    """The question with this digest, if it is open and the device is asked."""
    found = Question.objects.open().filter(digest=digest, recipients__device=device)
    text = found.values_list("text", flat=True).first()
    return text.encode() if text else None


@transaction.atomic
def receive(device: Device, answer: QuestionAnswer) -> None:
    """Add the answer to the sums, once. Only of a hunt is it also kept by itself."""
    is_digest = answer.question.isascii() and answer.question.isalnum()
    asked = Recipient.objects.filter(
        device=device, question__digest=answer.question if is_digest else ""
    )
    locked = Question.objects.select_for_update(no_key=True).defer("source")
    question = locked.filter(pk__in=asked.values("question")).first()
    # Read under the lock, since the question may have closed meanwhile.
    recipient = asked.first()
    if question is None or recipient is None:
        raise Refused(
            "No open question of this device has that digest.", code="not-found", status=404
        )
    if recipient.state == Recipient.State.ANSWERED:
        return
    if not (question.is_open and asking.is_allowed(question.document["kind"])):
        raise Conflict("The question is closed.", code="closed")
    if answer.deferred:
        is_limit = answer.deferred == Recipient.State.RULE_LIMIT
        recipient.state = Recipient.State.RULE_LIMIT if is_limit else Recipient.State.UNREADABLE
        recipient.save()
        return
    _check(question, answer)
    days = min(answer.days, question.days)
    _add(question, answer, days)
    recipient.state = Recipient.State.ANSWERED
    if question.is_hunt:
        recipient.actions, recipient.days = answer.actions, days
        recipient.unread_users = answer.unread_users
        counted = (it for it in answer.rules if it.actions or it.unknown)
        Match.objects.bulk_create(_match(question, device, it) for it in counted)
    recipient.save()
    if question.answered == question.asked:
        closing.close(question, "")


def _check(question: Question, answer: QuestionAnswer) -> None:
    named = {count.rule for count in answer.rules}
    if len(named) < len(answer.rules) or named - {it["id"] for it in question.document["rules"]}:
        raise Refused("The answer repeats a rule, or has one that was not asked.", code="invalid")
    if not all(count.fits(answer.actions) for count in answer.rules):
        raise Refused("A rule has higher counts than there are actions.", code="invalid")


def _add(question: Question, answer: QuestionAnswer, days: int) -> None:
    for count in answer.rules:
        more = (count.actions, bool(count.actions), count.new, count.unknown)
        so_far = question.sums.get(count.rule, (0, 0, 0, 0))
        question.sums[count.rule] = [*map(sum, zip(so_far, more, strict=True))]
    question.reach[str(days)] = question.reach.get(str(days), 0) + 1
    question.answered += 1
    question.actions += answer.actions
    question.partly_read += bool(answer.unread_users)
    question.save(update_fields=["sums", "reach", "answered", "actions", "partly_read"])


def _match(question: Question, device: Device, count: RuleCount) -> Match:
    def moment(at: int) -> datetime | None:
        within = min(max(at, question.document["since"]), question.document["until"])
        return datetime.fromtimestamp(within, UTC) if count.actions else None

    return Match(
        question=question,
        device=device,
        rule=count.rule,
        actions=count.actions,
        new=count.new,
        unknown=count.unknown,
        first=moment(count.first),
        last=moment(count.last),
    )
