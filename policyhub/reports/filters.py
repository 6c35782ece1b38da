"""The query parameters of the lists. Pages, the API and exports all read the same ones."""

from datetime import datetime, timedelta
from typing import Any

from django.utils.dateparse import parse_date
from rest_framework import serializers

from policyhub.telemetry.models import Kind
from policyhub.ui.filters import Query, _one_of, _order, _text

OUTCOMES = ("deny", "ask", "rewrite", "record", "would-deny", "would-ask", "would-rewrite")
EVENT_ORDERS = ("time", "rule", "device", "agent", "verdict")


class Moment(serializers.DateTimeField):
    """A time, or a date. As an end, a date includes its whole day."""

    def __init__(self, *, is_end: bool, help_text: str) -> None:
        super().__init__(required=False, help_text=help_text)
        self.is_end = is_end

    def to_internal_value(self, value: Any) -> datetime:
        time = super().to_internal_value(value)
        if not 1970 <= time.year < 9000:
            raise serializers.ValidationError("Use a year from 1970 on.")
        return time + timedelta(days=self.is_end and parse_date(value) is not None)


class Window(Query):
    days = serializers.IntegerField(
        default=30, min_value=1, max_value=366, help_text="Days in UTC, today included."
    )


class RuleFilter(Window):
    q = _text("Part of a rule's id.")
    show = _one_of(
        ("silent", "monitored"), "Live rules that never fired, or those in monitor mode."
    )
    sort = _order(("rule", "total", "last_fired"))


class EventFilter(Query):
    q = _text("Part of a rule, a device's name, a reference or a command.")
    kind = _one_of(
        [*Kind.values, "nudge", "all"], "By default finding. A nudge is any signal but drift."
    )
    rule = _text(
        "A rule's or hook's full id, among any of a finding's matches, or a signal's name."
    )
    outcome = _one_of(
        [*OUTCOMES, "monitored"],
        "`monitored` is all that was not enforced. With `rule` or `release`, that match's outcome.",
    )
    matches = _one_of(
        ("strictest", "partial"),
        "`strictest` holds `rule` and `release` to the match that a finding is named for. "
        "`partial` gives the findings that may not list every rule that matched.",
    )
    exemption = serializers.IntegerField(
        required=False, min_value=1, max_value=2**62, help_text="An id, with the kind `exempted`."
    )
    detail = _text("A hook failure's or a signal's outcome.")
    severity = _text("low, medium, high or critical.")
    agent = _text("Such as cursor.")
    group = _text("A group that the device was in when the event arrived.")
    device = serializers.IntegerField(
        required=False, min_value=1, max_value=2**62, help_text="A device's id."
    )
    release = _text("A release's digest, among any of a finding's matches.")
    days = serializers.IntegerField(
        required=False, min_value=1, max_value=3650, help_text="Days in UTC, today included."
    )
    since = Moment(is_end=False, help_text="A date or a time.")
    until = Moment(is_end=True, help_text="A date, which is included, or a time, which is not.")
    sort = _order(EVENT_ORDERS)
