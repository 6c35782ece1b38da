"""A user's history, as the real gate records it, and a question's counts in it."""

import json
import time
from itertools import count
from pathlib import Path

from agentclient.ledger import spool
from agentclient.policy import questions
from agentclient.replay import counting
from tests.support.policy import ScratchDevice, release

_calls = count()


class Worked(ScratchDevice):
    """A scratch device on which agents have worked. No command is ever run."""

    def act(self, **fields):
        """One action, by the generic contract."""
        here = {"cwd": str(self.workspace), "roots": [str(self.workspace)]}
        usual = {"event": "before", "can": ["ask", "rewrite"], "call": str(next(_calls)), **here}
        return self.send(json.dumps(usual | fields).encode(), agent="generic")

    def run(self, *commands, **fields):
        for command in commands:
            self.act(shell=command, **fields)
        return self

    def rewrite_records(self, change):
        for file in Path(self.machine.spool_dir).glob("*.ndjson"):
            records = map(json.loads, filter(None, file.read_text().splitlines()))
            file.write_text("".join(f"\n{json.dumps(change(it))}\n" for it in records))

    def as_before_questions(self):
        """Make the records those that a client before 0.4 wrote."""
        self.rewrite_records(lambda it: {key: it[key] for key in it.keys() - {"replay"}})

    def tally(self, *rules, days=30, **fields):
        question = questions.of_release(release(*rules, **fields), "hunt", days, time.time())
        return counting.count(self.machine, question, spool.user_label())

    def counts(self, rule, **fields):
        """How many actions match the rule, and how many are unknown."""
        [counted] = self.tally(rule, **fields).rules
        return counted.actions, counted.unknown
