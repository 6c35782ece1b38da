import csv
import io
from datetime import date, timedelta
from html import unescape

import pytest
from django.template import engines
from django.utils import timezone

from policyhub.accounts.models import User
from policyhub.ui import charts, paging, sorting, spreadsheet, tickets

MARKUP = '"><script>alert(1)</script>'


def rendered(source, request=None, **context):
    return engines["django"].from_string(source).render(context, request)


@pytest.mark.parametrize(
    "source",
    [
        "{% badge text %}",
        "{% stat text text text text %}",
        "{% copyable text %}",
        "{{ text|ticks }}",
        "{% post_button text text confirm=text name=text %}",
        "{% empty_state text %}{{ text }}{% endempty_state %}",
        "{% tab text text %}",
        "{% sort_header text text %}",
        '{% extends "ui/page.html" %}{% block title %}{{ text }}{% endblock %}',
    ],
)
def test_components_escape_what_they_are_given(source, rf, person):
    request = rf.get("/", {"q": MARKUP})
    request.user = person("admin")
    tickets.prepare(request, 0)
    html = rendered(source, request, text=MARKUP)
    assert "<script>alert" not in html
    assert "&lt;script&gt;alert" in html


def test_charts_escape_names_and_show_gaps_as_unknown():
    days = [date(2026, 3, day) for day in (1, 2, 3)]
    html = charts.lines(MARKUP, days, [charts.Series(MARKUP, [50, None, 100])], unit="%")
    assert "<script>" not in html
    assert html.count('class="line') == 2
    assert ">unknown<" in html


def test_columns_stack_to_a_round_scale():
    html = charts.columns(
        "Findings", ["a"], [charts.Series("deny", [30]), charts.Series("ask", [7])]
    )
    assert "<span>40</span>" in html
    assert 'class="bar bad" x="476" y="50" width="48" height="150"' in html
    assert 'class="bar warn" x="476" y="15" width="48" height="35"' in html


def test_a_charts_tooltip_has_one_unindented_line_for_each_series():
    html = charts.columns(
        "Findings", ["a"], [charts.Series("deny", [30]), charts.Series("ask", [7])]
    )
    assert "<title>a\ndeny: 30\nask: 7</title>" in unescape(html)


def test_charts_of_nothing_still_render():
    assert "Nothing yet" in charts.share_bar([charts.Share("proven", 0)])
    assert "<figure" in charts.columns("Findings", [], [])
    assert "<figure" in charts.lines("Coverage", [], [charts.Series("proven", [])])


@pytest.mark.parametrize(
    ("delta", "text"),
    [
        (timedelta(seconds=-5), "just now"),
        (timedelta(seconds=55), "now"),
        (timedelta(minutes=-5), "5 min ago"),
        (timedelta(hours=-1), "1 hour ago"),
        (timedelta(days=45), "in 45 days"),
    ],
)
def test_times_read_as_distances(delta, text):
    assert f">{text}</time>" in rendered("{{ at|ago }}", at=timezone.now() + delta)


def test_a_percentage_reaches_100_only_when_all_are_counted():
    assert rendered("{{ 9999|percent:10000 }} {{ 3|percent:3 }}") == "99% 100%"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1"])
def test_a_cell_that_a_spreadsheet_would_run_stays_text(text):
    lines = "".join(spreadsheet.csv_lines(["a", "b"], [[text, -1]]))
    assert list(csv.reader(io.StringIO(lines, newline=""))) == [["a", "b"], [f"'{text}", "-1"]]


@pytest.mark.parametrize(("sort", "first"), [("-name", "b"), ("name", "a"), ("password", "a")])
def test_a_list_sorts_only_by_the_columns_it_offers(sort, first, rf, person):
    person("admin", "b"), person("admin", "a")
    request = rf.get("/", {"sort": sort, "page": "nonsense"})
    rows = sorting.sorted_by(request, User.objects.all(), {"name": "username"}, "name")
    assert paging.page_of(request, rows)[0].username == first
