"""The server benchmark fills its tables in SQL, which a new column can break."""

from tests.benchmarks import load, server
from tests.support.stack import Stack


def test_the_benchmark_can_make_its_fleet(tmp_path):
    with Stack(tmp_path, parts=["web"]) as stack:
        stack.publish(load.STARTER)
        grown = server.in_database(stack, "grow", 20)
        assert grown["events"] == 20 * 50
        assert grown["tools"] > 0
        assert all(server.in_database(stack, "queries", *server.PAGES))
