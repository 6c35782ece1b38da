"""Splunk's HTTP Event Collector."""

import json

from policyhub.exports import posting
from policyhub.reports.ocsf import Record

LABEL = "Splunk HEC"
PATH = "/services/collector/event"
NEEDS_SECRET = SENDS_SECRET = True


def send(url: str, secret: str, records: list[Record]) -> int:
    events = (
        {"time": one["time"] / 1000, "source": "policyhub", "sourcetype": "ocsf", "event": one}
        for one in records
    )
    body = "\n".join(map(json.dumps, events)).encode()
    answer = posting.json_object(posting.post(url, body, {"Authorization": f"Splunk {secret}"}))
    if answer.get("code") != 0:
        raise posting.Undelivered("The answer is not Splunk's “Success”. Check the address.")
    return 0
