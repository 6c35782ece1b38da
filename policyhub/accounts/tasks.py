from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core import mail

from policyhub.celery import app
from policyhub.jobs import periodic


# With no Redis the task runs inside a request, which retries would hold up.
@app.task(autoretry_for=(OSError,), retry_backoff=30, max_retries=8 if settings.REDIS_URL else 0)
def send_mail(to: list[str], subject: str, body: str) -> None:
    mail.send_mail(f"[policyhub] {' '.join(subject.split())}", body, None, to)


@periodic(6 * 3600)
def forget_expired_sessions() -> None:
    SessionStore.clear_expired()
