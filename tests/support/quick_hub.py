"""A real server without the cost of a first start, for tests that are about something else."""

import atexit
import shutil
import subprocess
import tempfile
from functools import cache

from click.testing import CliRunner

from policyhub.cli.main import policyhub
from tests.support.hub import Hub


@cache
def _template():
    """A server that is set up, with an admin and a token, and never runs."""
    hub = Hub(tempfile.mkdtemp(prefix="policyhub-template-"))
    atexit.register(shutil.rmtree, hub.folder, ignore_errors=True)
    hub.shown = hub.local("setup").stdout
    return hub


class QuickHub(Hub):
    """Starts from a copy of one home, so all QuickHubs of a test process have the same keys.

    `publish`, `enrollment`, `coverage` and `findings` run their commands in the test's process.
    """

    def __init__(self, folder, **settings):
        super().__init__(folder, **settings)
        self.shown, self.token = _template().shown, _template().token
        shutil.copytree(_template().home, self.home)

    def _command(self, *args, check=True):
        argv = list(map(str, args))
        env = {"POLICYHUB_URL": self.url, "POLICYHUB_TOKEN": self.token}
        result = CliRunner().invoke(policyhub, argv, env=env, catch_exceptions=False)
        assert result.exit_code == 0 or not check, result.output
        return subprocess.CompletedProcess(argv, result.exit_code, result.stdout, result.stderr)
