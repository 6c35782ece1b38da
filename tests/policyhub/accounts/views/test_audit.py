import re

from policyhub.accounts import audit


def ids(response):
    return re.findall(r"(?m)^(\d+),", response.getvalue().decode())


def test_the_pages_csv_follows_the_list_and_the_apis_is_oldest_first(console, api):
    auditor, client = console("auditor"), api("auditor")
    for name in ("one", "two"):
        audit.record(audit.Actor.system(), "thing.create", name, after={"name": name})
    listed = re.findall(r">#(\d+)</a>", auditor.get("/audit/").text)
    assert ids(auditor.get("/audit/?format=csv")) == listed == ["3", "2", "1"]
    assert ids(client.get("/api/v1/audit/export/")) == ["1", "2", "3"]


def test_the_pages_open_when_empty_and_when_full(console):
    auditor = console("auditor")
    paths = ["/audit/", "/audit/?since=never&actor=ana", "/audit/verify/"]
    assert {auditor.get(path).status_code for path in paths} == {200}
    audit.record(audit.Actor.system(), "thing.update", "one", before={"n": 1}, after={"n": [2]})
    assert {auditor.get(path).status_code for path in [*paths, "/audit/1/"]} == {200}
