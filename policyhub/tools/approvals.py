"""Approving a tool, and withdrawing that. An approval changes nothing on any device."""

from django.db import transaction
from django.db.models import QuerySet

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.roles import Permission
from policyhub.errors import Conflict
from policyhub.policies import delivery
from policyhub.tools import listing, lists
from policyhub.tools.models import Approval

APPROVERS = (Permission.APPROVE, Permission.ADMINISTER)


def shown() -> QuerySet[Approval]:
    """The approvals, newest first. While the setting is off they are kept, and none is shown."""
    approvals = Approval.objects.order_by("-id")
    return approvals if delivery.current().collects_tools else approvals.none()


def approve(actor: Actor, tool_id: int, note: str = "") -> Approval:
    """Approve a tool, unless that is done already.

    An id always stands for the same identity and digest, so this approves only what was seen.
    """
    actor.require(*APPROVERS)
    tool = listing.counted().filter(pk=tool_id, devices__gt=0).first()
    if tool is None:
        raise Conflict(
            "Nothing was approved, because no device has this tool as it was shown. It may have "
            "changed or been removed since. Look at the list again.",
            code="stale-tool",
        )
    seen = {name: getattr(tool, name) for name in lists.DESCRIPTION} | {"note": note}
    with transaction.atomic():
        approval, is_new = Approval.objects.get_or_create(
            key=tool.approval_key, defaults=seen | {"approved_by": actor.name}
        )
        if is_new:
            audit.record(actor, "tool.approve", approval, after=seen)
    return approval


@transaction.atomic
def withdraw(actor: Actor, approval_id: int) -> None:
    actor.require(*APPROVERS)
    approval = Approval.objects.select_for_update().filter(pk=approval_id).first()
    if approval is None:
        raise Conflict("That approval has been withdrawn already.", code="stale-tool")
    before = {name: getattr(approval, name) for name in (*lists.DESCRIPTION, "approved_by", "note")}
    audit.record(actor, "tool.withdraw", approval, before=before)
    approval.delete()
