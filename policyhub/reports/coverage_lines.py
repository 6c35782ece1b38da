"""One line of a table of coverage: its figures, its bar and its links."""

from dataclasses import dataclass

from policyhub.fleet.states import STATES
from policyhub.ui import charts
from policyhub.ui.links import list_url


@dataclass(frozen=True)
class CoverageLine:
    """Some devices by state, and the filter that finds them."""

    name: str
    states: dict[str, int]
    query: dict[str, str]

    @property
    def total(self) -> int:
        return sum(self.states.values())

    @property
    def proven(self) -> int:
        return self.states.get("proven", 0)

    @property
    def url(self) -> str:
        return list_url("devices", **self.query)

    @property
    def proven_url(self) -> str:
        return list_url("devices", **self.query, state="proven")

    def bar_with_legend(self) -> str:
        return self.bar(legend=True)

    def bar(self, *, legend: bool = False) -> str:
        shares = [
            charts.Share(state, self.states[state], list_url("devices", **self.query, state=state))
            for state in reversed(STATES)
            if self.states.get(state)
        ]
        return charts.share_bar(shares, legend=legend)
