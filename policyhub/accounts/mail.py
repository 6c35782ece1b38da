"""Mail to the people who can act on something."""

from django.conf import settings
from django.db import transaction

from policyhub.accounts.models import User
from policyhub.accounts.roles import Permission
from policyhub.ui.links import public_url


def notify(
    permission: Permission, subject: str, body: str, *, path: str = "", skip: User | None = None
) -> None:
    """Once the transaction commits, mail all who hold the permission, with a link to `path`."""
    if not settings.EMAIL_ENABLED:
        return
    # Importing Celery is slow, and most requests never need it.
    from policyhub.accounts.tasks import send_mail

    to = [user.email for user in User.objects.holding(permission) if user.email and user != skip]
    text = f"{body}\n\n{public_url()}{path}\n" if path else body
    if to:
        transaction.on_commit(lambda: send_mail.delay(to, subject, text), robust=True)


def notify_approvers(subject: str, body: str, *, path: str = "", skip: User | None = None) -> None:
    notify(Permission.APPROVE, subject, body, path=path, skip=skip)
