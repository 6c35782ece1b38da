from rest_framework import serializers

from policyhub.fleet import foreign_hooks
from policyhub.fleet.models import OS_NAMES, Standing
from policyhub.fleet.states import CAUSES, STATES
from policyhub.reports.flags import FLAGS
from policyhub.ui.filters import Query, _one_of, _order, _text

DEVICE_ORDERS = ("name", "serial", "os", "state", "version", "last_seen")


class DeviceFilter(Query):
    q = _text("Part of a name or serial number.")
    state = _one_of([*STATES, "covered", "enrolled"], "With `agent`, that agent's state.")
    cause = _one_of(CAUSES)
    os = _one_of(OS_NAMES)
    group = _text("A group's name.")
    agent = _text("An agent that counts on the device, such as cursor.")
    version = _text("The client's version.")
    flag = _one_of(FLAGS)
    release = _text("The digest of a release that it holds.")
    hook = _text("The digest of someone else's hook.")
    token = serializers.IntegerField(
        required=False, min_value=1, max_value=2**62, help_text="An enrollment token's id."
    )
    standing = _one_of(Standing.values, "By default active and revoked, which coverage counts.")
    sort = _order(DEVICE_ORDERS)


class Day(Query):
    day = serializers.DateField(required=False, help_text="One day in UTC. By default all.")


class HookFilter(Query):
    q = _text("Part of a program's name, or the start of a digest.")
    status = _one_of(foreign_hooks.STATUSES)
    sort = _order(("program", "devices"))
