"""One module for each kind of receiver. A new module here is a new choice in the console."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Protocol

from policyhub.reports.ocsf import Record


class Receiver(Protocol):
    LABEL: str
    PATH: str  # added to an address that has none
    NEEDS_SECRET: bool
    SENDS_SECRET: bool

    def send(self, url: str, secret: str, records: list[Record]) -> int:
        """Raises `Undelivered`, or returns how many records the receiver took and then dropped."""


@cache
def kinds() -> dict[str, Receiver]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}") for name in names}
