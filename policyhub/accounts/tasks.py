from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from policyhub.accounts import mail, submissions
from policyhub.accounts.models import Mail
from policyhub.celery import app
from policyhub.jobs import periodic


@app.task
def send_mail(to: list[str], subject: str, body: str) -> None:
    """Queue a mail that an earlier version left in Redis."""
    mail.queue(to, subject, body)


@periodic(2)
def send_waiting_mail() -> None:
    if settings.EMAIL_ENABLED:
        mail.send_waiting()


@periodic(6 * 3600)
def forget_expired_sessions() -> None:
    SessionStore.clear_expired()
    submissions.forget_old()
    too_old = timezone.now() - timedelta(days=settings.RETENTION_DAYS)
    Mail.objects.filter(created__lt=too_old).delete()
