"""Correct what format 1 kept of devices that were uninstalled, revoked or retired."""

import json
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.utils import timezone


def fill(apps: Apps, _: Any) -> None:
    devices = apps.get_model("fleet", "Device").objects
    periods = apps.get_model("fleet", "Period").objects
    trail = apps.get_model("accounts", "AuditEntry").objects.order_by("id")
    for pk, text in devices.exclude(report_json="").values_list("pk", "report_json").iterator():
        report = json.loads(text)
        if not report.get("uninstalled"):
            devices.filter(pk=pk).update(index=report.get("index", "")[:64])
            continue
        left = {"layers": [], "self_test": "skipped"}
        agents = [agent | left for agent in report.get("agents", [])]
        report |= {"releases": [], "index": "", "agents": agents, "paused_until": 0}
        devices.filter(pk=pk).update(report_json=json.dumps(report), releases={})
    periods.filter(cause="uninstalled").update(releases={})
    for device in devices.filter(standing__in=["revoked", "retired"]).select_related("heartbeat"):
        action = "device.revoke" if device.standing == "revoked" else "device.retire"
        entry = trail.filter(action=action, target_id=str(device.pk)).last()
        for period in periods.filter(device=device, end=None):
            period.end = max(device.heartbeat.time, period.start)
            period.save(update_fields=["end"])
        periods.create(
            device=device,
            start=entry.time if entry else timezone.now(),
            state="unprotected" if device.standing == "revoked" else "retired",
            cause=device.standing,
        )


class Migration(migrations.Migration):
    dependencies = [("fleet", "0002_held_index"), ("accounts", "0001_initial")]
    operations = [migrations.RunPython(fill)]
