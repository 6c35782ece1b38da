"""A pytest plugin that keeps the test processes from repeating work, and the workers busy."""

import gc
import os
from contextlib import nullcontext

import pytest

from tests.support.quick_helpers import quick_helpers

# These are, or hold, the longest files.
_FIRST = (
    # Workers wait for each other's builds here, and CI has other work for that time at its start.
    "tests/deploy/",
    "tests/e2e/",
    "tests/policyhub/policies/test_delivery_in_any_order.py",
    "tests/test_",
    "tests/policyhub/",
)
# Slow, and about the server's decisions more than its queries. tests/e2e covers these on SQLite.
_ONCE_IS_ENOUGH = (
    "tests/policyhub/test_access.py",
    "tests/policyhub/editor/",
    "tests/policyhub/policies/",
    "tests/policyhub/reports/test_matches.py",
    "tests/policyhub/signing/",
)
_DIFFERS_BY_DATABASE = "tests/policyhub/policies/test_locks.py"
_DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}
_TESTS_OF_THE_HELPER = "tests/agentclient/install/users/test_helper.py"


def pytest_configure():
    gc.set_threshold(50_000, 20, 20)


def pytest_collection_finish():
    """Exempt all that is imported from garbage collection, which would scan it again and again."""
    gc.freeze()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        _deselect(config, items, lambda item: not _uses_database(item))
    if config.getoption("--beside-postgresql"):
        _deselect(config, items, _left_to_postgresql)
    if "PYTEST_XDIST_WORKER" in os.environ:
        # A long file that started last would keep the other workers waiting.
        items.sort(key=lambda item: [not item.nodeid.startswith(folder) for folder in _FIRST])


@pytest.fixture(autouse=True)
def _quick_helpers(request):
    with nullcontext() if request.node.nodeid.startswith(_TESTS_OF_THE_HELPER) else quick_helpers():
        yield


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="Only tests of the database.")
    parser.addoption(
        "--beside-postgresql",
        action="store_true",
        help="Leave out slow tests that `make test-postgresql` runs too.",
    )


def _deselect(config, items, unwanted):
    config.hook.pytest_deselected(items=list(filter(unwanted, items)))
    items[:] = [item for item in items if not unwanted(item)]


def _left_to_postgresql(item):
    return (
        item.nodeid.startswith(_ONCE_IS_ENOUGH)
        and not item.nodeid.startswith(_DIFFERS_BY_DATABASE)
        and _uses_database(item)
    )


def _uses_database(item):
    """Whether the test asks for the database. pytest-django keeps every other test from it.

    Those that run a kit in PowerShell need it only to download the kit, as other tests do too.
    """
    if "pwsh" in item.fixturenames:
        return False
    return bool(item.get_closest_marker("django_db") or _DATABASE_FIXTURES & {*item.fixturenames})
