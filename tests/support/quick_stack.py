"""A production server without the cost of a set-up, for tests that are about something else."""

import atexit
import shutil
import tempfile
from functools import cache

from tests.support.processes import run
from tests.support.stack import Stack
from tests.support.stores import Postgres


@cache
def _template():
    """A server that is set up, with an admin and a token. Its folder has its database's files."""
    stack = Stack(tempfile.mkdtemp(prefix="policyhub-template-"))
    atexit.register(shutil.rmtree, stack.folder, ignore_errors=True)
    with stack.postgres, stack.redis:
        stack.set_up()
        assert stack.token
        stack.postgres.stop()
        _copy(stack.postgres.folder, stack.folder / "postgres")
    return stack


def _copy(source, target):
    """With the owners, on which PostgreSQL insists."""
    run(["cp", "-pR", f"{source}/.", target])


class _CopiedPostgres(Postgres):
    def create(self):
        _copy(_template().folder / "postgres", self.folder)


class QuickStack(Stack):
    """Starts from a copy of one home and one database, as a QuickHub does."""

    def __init__(self, folder, **settings):
        super().__init__(folder, postgres=_CopiedPostgres(), **settings)

    def set_up(self):
        self.shown, self.token = _template().shown, _template().token
        shutil.copytree(_template().home, self.home)
