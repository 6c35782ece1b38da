"""A real client whose commands run in the test's own process, which is several times cheaper."""

import subprocess

from click.testing import CliRunner

from agentclient.cli.main import agent
from tests.support.laptop import Laptop
from tests.support.quick_helpers import quick_helpers
from tests.support.quick_self_tests import quick_self_tests


class QuickLaptop(Laptop):
    def agent(self, *args, check=True, input=None):
        argv = [str(word) for word in (*self.argv[1:], *args)]
        with quick_helpers(), quick_self_tests(self.machine):
            result = CliRunner().invoke(
                agent, argv, input=input, env={"HOME": str(self.home)}, catch_exceptions=False
            )
        assert result.exit_code == 0 or not check, result.output
        return subprocess.CompletedProcess(argv, result.exit_code, result.stdout, result.stderr)

    def process(self, *args, **options):
        """The same command, as a process of its own."""
        return super().agent(*args, **options)

    def verdict(self, command):
        """What the installed hook tells Cursor. The command is never executed."""
        return self.cursor().tool("Shell", command=command).permission

    def problems(self):
        return [problem["code"] for problem in self.status()["problems"]]
