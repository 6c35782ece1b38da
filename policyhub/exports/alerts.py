"""Opening and resolving alerts, and mailing the news."""

from django.conf import settings
from django.db import transaction
from django.forms import model_to_dict
from django.utils import timezone

from policyhub.accounts import mail
from policyhub.accounts.audit import Actor, record
from policyhub.accounts.models import User
from policyhub.accounts.permissions import ADMINISTER
from policyhub.exports import conditions
from policyhub.exports.models import Alert, AlertSettings, Bulletin
from policyhub.ui.links import public_url

MAX_RECIPIENTS = 50
_IN_ONE_MAIL = 200


def preferences() -> AlertSettings:
    return AlertSettings.objects.first() or AlertSettings(pk=1)


@transaction.atomic
def configure(
    actor: Actor, *, coverage_below: int, recipients: list[str], changed_tools: bool | None = None
) -> AlertSettings:
    """Store the settings. Without `changed_tools`, that one stays as it is."""
    actor.require(ADMINISTER)
    row = preferences()
    before = model_to_dict(row, exclude=["id"])
    row.coverage_below, row.recipients = coverage_below, recipients
    if changed_tools is not None:
        row.changed_tools = changed_tools
    row.save()
    after = model_to_dict(row, exclude=["id"])
    record(actor, "alerts.update", row, before=before, after=after)
    return row


def open_and_resolve() -> None:
    """Open an alert for each new condition, and resolve those whose condition has ended.

    Each of the two writes one bulletin, from which mail and SIEM records are made.
    """
    current = {(c.kind, c.subject): c for c in conditions.current(preferences())}
    with transaction.atomic():
        for alert in Alert.objects.filter(resolved=None):
            condition = current.pop((alert.kind, alert.subject), None)
            if condition is None:
                Alert.objects.filter(pk=alert.pk).update(resolved=timezone.now())
                Bulletin.objects.create(alert=alert, state="resolved")
            elif (condition.title, condition.detail) != (alert.title, alert.detail):
                Alert.objects.filter(pk=alert.pk).update(**condition._asdict())
        for condition in current.values():
            Bulletin.objects.create(
                alert=Alert.objects.create(**condition._asdict()), state="firing"
            )


def addresses() -> list[str]:
    admins = [user.email for user in User.objects.holding(ADMINISTER) if user.email]
    return sorted({*admins, *preferences().recipients}) if settings.EMAIL_ENABLED else []


@transaction.atomic
def mail_bulletins() -> None:
    """Send the bulletins that have not been mailed, all in one mail."""
    news = list(Bulletin.objects.filter(mailed=False).select_related("alert")[:_IN_ONE_MAIL])
    if news and (to := addresses()):
        subject = f"{news[0]}, and {len(news) - 1} more" if news[1:] else str(news[0])
        mail.queue(to, subject, "\n".join(map(_paragraph, news)))
    Bulletin.objects.filter(pk__in=[bulletin.pk for bulletin in news]).update(mailed=True)


def _paragraph(bulletin: Bulletin) -> str:
    detail = f"{bulletin.alert.detail}\n" if bulletin.state == "firing" else ""
    return f"{bulletin}\n{detail}{public_url()}{bulletin.alert.path}\n"
