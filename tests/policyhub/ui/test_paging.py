import pytest

from policyhub.errors import Refused
from policyhub.fleet.models import Group
from policyhub.ui import paging
from tests.support.fleet import make_device, make_event

pytestmark = pytest.mark.django_db


@pytest.fixture
def groups():
    Group.objects.bulk_create(Group(name=name) for name in "abcde")
    return Group.objects.values_list("name", flat=True)


@pytest.mark.parametrize(
    ("number", "plain", "long"),
    [("", "ab", "ab"), ("x", "ab", "ab"), ("2", "cd", "cd"), ("3", "e", "e"), ("9", "e", "")],
)
def test_a_page_number_chooses_the_rows(rf, groups, number, plain, long):
    request = rf.get("/", {"page": number})
    assert "".join(paging.page_of(request, groups, size=2)) == plain
    assert "".join(paging.page_of(request, paging.LongList(groups, lambda: 5), size=2)) == long


@pytest.mark.parametrize("total", [2, 900])
def test_the_rows_of_a_long_list_decide_where_it_ends_whatever_its_total(rf, groups, total):
    rows = paging.LongList(groups, lambda: total)
    second, third = (paging.page_of(rf.get("/", {"page": n}), rows, size=2) for n in (2, 3))
    assert second.next_page_number() == 3
    assert not third.has_next()
    assert (third.start_index(), third.end_index(), third.paginator.count) == (5, 5, total)


def test_a_long_list_refuses_a_page_that_is_too_deep(rf, groups):
    with pytest.raises(Refused, match="Pages end at row 100,000"):
        paging.page_of(rf.get("/", {"page": 2002}), paging.LongList(groups, groups.count))


def test_the_console_and_the_api_page_through_the_same_events(console):
    device, client = make_device(), console("auditor")
    newest_first = [make_event(device).pk for _ in range(52)][::-1]
    first = client.get("/api/v1/events/?page_size=50").json()
    second = client.get(first["next"]).json()
    assert [row["id"] for row in first["results"] + second["results"]] == newest_first
    assert (second["count"], second["next"]) == (52, None)
    assert second["previous"].endswith("?page=1&page_size=50")
    page = client.get("/findings/events/?page=2")
    assert [event.pk for event in page.context["page"]] == newest_first[50:]
    assert "51\N{EN DASH}52 of 52" in page.text
