"""The server benchmark fills its tables in SQL, which a new column can break."""

from tests.benchmarks import load, server
from tests.support.stack import Stack


def test_the_benchmark_can_make_its_fleet(tmp_path, monkeypatch):
    with Stack(tmp_path, parts=["web"]) as stack:
        monkeypatch.setattr(load, "EXEMPTIONS", 2)
        devices = load.fleet(stack, 3)
        assert [len(it.report.releases) for it in devices] == [1] * 3
        assert stack.api("GET", "exemptions/")["count"] == 2
        grown = server.in_database(stack, "grow", 20)
        assert grown["events"] == 20 * 50
        assert grown["tools"] > 0
        assert all(server.in_database(stack, "queries", *server.PAGES))
