"""Work out, for a database of format 1, what is signed and which candidates are given out."""

import json
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F
from django.db.models.functions import Coalesce
from django.utils import timezone


def fill(apps: Apps, _: Any) -> None:
    _fill_rollouts(apps)
    _link_exemptions(apps)
    apps.get_model("policies", "Change").objects.filter(state="live").exclude(
        kind__in=["approvals", "groups"]
    ).update(signed=F("closed"))
    if targets := apps.get_model("signing", "Metadata").objects.filter(role="targets").last():
        digest = json.loads(targets.text)["signed"]["targets"]["index.json"]["hashes"]["sha256"]
        index = json.loads(apps.get_model("signing", "Target").objects.get(pk=digest).text)
        apps.get_model("policies", "SignedIndex").objects.create(
            digest=digest, signed=timezone.now(), settings=index["settings"]
        )
        _fill_exemptions(apps, [int(entry["id"]) for entry in index["exemptions"]])


def _fill_rollouts(apps: Apps) -> None:
    """Format 1 gave out a candidate while its rollout ran, or once it was the stable release."""
    rollouts = apps.get_model("policies", "Rollout").objects
    rollouts.update(changed=Coalesce("ended", "halted", "started"))
    stopped = rollouts.exclude(state="running").exclude(release=F("policy_set__stable"))
    stopped.update(withdrawn=True)
    rollouts.exclude(state="running").filter(policy_set__stable=None).update(withdrawn=True)


def _link_exemptions(apps: Apps) -> None:
    for request in apps.get_model("policies", "Request").objects.exclude(exemption=None):
        request.exemptions.add(request.exemption_id)
    exemptions = apps.get_model("policies", "Exemption").objects.order_by("pk")
    made = apps.get_model("policies", "Change").objects.filter(
        kind="exemption", state__in=["signing", "live"]
    )
    for change in made:
        terms = {name: change.details[name] for name in ("rule", "device", "group", "repo")}
        change.exemption = exemptions.filter(**terms, created__lte=change.closed).last()
        change.save(update_fields=["exemption"])


def _fill_exemptions(apps: Apps, in_index: list[int]) -> None:
    """Format 1 kept no time of signing, so the time of the decision stands for it."""
    exemptions = apps.get_model("policies", "Exemption").objects
    exemptions.filter(pk__in=in_index).update(signed=F("created"))
    once_signed = exemptions.exclude(pk__in=in_index).exclude(changes__state="signing")
    over = once_signed.exclude(revoked=None, expires__gt=timezone.now())
    over.update(signed=F("created"), dropped=Coalesce("revoked", "expires"))


class Migration(migrations.Migration):
    dependencies = [("policies", "0002_delivery"), ("signing", "0001_initial")]
    operations = [migrations.RunPython(fill)]
