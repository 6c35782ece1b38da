from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    result: Literal["ok", "warning", "failed", "skipped"]
    detail: str  # for a warning or failure, it says what to do
