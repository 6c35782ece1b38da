"""Work that the benchmarks do straight in the database, inside `manage.py shell`."""

from datetime import timedelta
from random import Random

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from policyhub.accounts.models import User
from policyhub.demo.simulation import machines, tools
from policyhub.fleet.heartbeats import issue_credential
from policyhub.fleet.models import Device
from policyhub.policies import index
from policyhub.policies.models import Exemption
from policyhub.reports import coverage
from policyhub.signing import repository
from policyhub.telemetry.models import Event
from policyhub.tools.models import DeviceTool
from tests.benchmarks.figures import seconds

EVENTS = """
INSERT INTO telemetry_event (device_id, kind, time, received, agent, rule, release, verdict,
  enforced, severity, "user", reference, detail, count, group_lines, omitted_matches, hash)
SELECT id, 'finding', now() - random() * interval '60 days', now(), 'cursor',
  'base/rule' || floor(random() * 40), repeat('0', 64), 'deny', true, 'high',
  left(pseudonym_key, 16), '', '', 1, E'\\n' || coalesce(groups ->> 0, '') || E'\\n', 0,
  md5(id || '-' || n) || md5(n::text)
FROM fleet_device, generate_series(1, 50) n WHERE id > %s
"""
TALLIES = """
DELETE FROM telemetry_tally WHERE measure IN ('rule', 'group');
INSERT INTO telemetry_tally (measure, day, key, agent, outcome, shard, count)
SELECT 'rule', time::date, rule, agent, verdict, 0, count(*)
FROM telemetry_event GROUP BY 2, 3, 4, 5
UNION ALL SELECT 'group', time::date, trim(E'\\n' FROM group_lines), agent, verdict, 0, count(*)
FROM telemetry_event WHERE group_lines > E'\\n' GROUP BY 2, 3, 4, 5
"""


def grow(total):
    """To this many devices, with their tools and 50 findings each."""
    last = Device.objects.filter(simulated=True).order_by("pk").values_list("pk", flat=True).last()
    number = 2 * (last or 0)
    while (lacking := total - Device.objects.count()) > 0:
        with transaction.atomic():
            numbers = range(number, number := number + min(lacking, 2000))
            random, now = Random(number), timezone.now()
            tools.add(machines.add(numbers, random, now), random, now)
    with connection.cursor() as cursor:
        cursor.execute(EVENTS, [last or 0])
        for statement in (TALLIES, "VACUUM ANALYZE", "CHECKPOINT"):
            cursor.execute(statement)
    return {
        "events": Event.objects.count(),
        "tools": DeviceTool.objects.count(),
        "census": seconds(coverage.take_census),
    }


def enrolled(count):
    """The ids and credentials of new devices. Enrolling each would take as long as all the rest."""
    with transaction.atomic():
        devices = Device.objects.bulk_create(Device(os="linux") for _ in range(count))
        return [{"device": str(it.pk), "credential": issue_credential(it)} for it in devices]


def exempt(devices):
    """Sign an index with one more exemption for each of these devices."""
    terms = {"rule": "starter/no-manual-apply", "expires": timezone.now() + timedelta(days=7)}
    with repository.locked():
        Exemption.objects.bulk_create(Exemption(device_id=pk, **terms) for pk in devices)
        index.publish()


def queries(*pages):
    client, counts = Client(headers={"Host": "localhost"}), []
    client.force_login(User.objects.get(username="admin"))
    for page in pages:
        client.get(page)
        with CaptureQueriesContext(connection) as made:
            assert client.get(page).status_code == 200
        counts.append(len(made))
    return counts


def bulk_create_rate():
    """The newest rows again, 1,000 to a transaction."""
    names = [field.attname for field in Event._meta.fields if not field.primary_key]
    rows = list(Event.objects.order_by("-id").values(*names)[:30_000])

    def insert():
        for at in range(0, len(rows), 1000):
            Event.objects.bulk_create([Event(**row) for row in rows[at : at + 1000]])

    return len(rows) / seconds(insert)
