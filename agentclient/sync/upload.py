"""Sending the ledger's events, and developers' requests, until the server acknowledges them."""

import time

from agentclient.ledger import chain, intake, requests
from agentclient.machine import Machine
from agentclient.policy.messages import (
    MAX_BATCH_BYTES,
    MAX_BATCH_EVENTS,
    Batch,
    Gap,
    Link,
    Receipt,
    RequestOutcome,
)
from agentclient.sync.failures import Failure, Rejected, Unreachable
from agentclient.sync.transport import Server

_BAD_BODY_STATUSES = (400, 413, 422)


def send_events(machine: Machine, server: Server, device: str) -> None:
    limit, set_aside = MAX_BATCH_EVENTS, False
    while batch := _next_batch(machine, device, limit):
        gap = None
        try:
            if server.post("events", batch, Receipt, compress=True).name != batch.name:
                raise server.not_the_server(200)
            limit = min(2 * limit, MAX_BATCH_EVENTS)
        except (Rejected, Unreachable) as error:
            if error.status not in _BAD_BODY_STATUSES:
                raise
            if len(batch.links) > 1:
                limit = len(batch.links) // 2
                continue
            # Only the server's own word gives an event up, and only one a round, so that a fault
            # that refuses everything cannot empty the outbox.
            if isinstance(error, Unreachable):
                raise
            if set_aside:
                detail = f"The server refuses this device's events: {error} Look at its log."
                raise Failure("events-refused", detail) from error
            set_aside, gap = True, Gap(time=int(time.time()), dropped=1, cause="refused")
        with chain.writing(machine) as ledger:
            ledger.acknowledge(batch.links[-1].seq)
            if gap is not None:
                ledger.append(gap)
    with chain.writing(machine) as ledger:
        intake.checkpoint(machine, ledger)


def send_requests(machine: Machine, server: Server) -> list[RequestOutcome]:
    outcomes = []
    for request in requests.queued(machine):
        try:
            outcome = server.post("requests", request, RequestOutcome)
        except Rejected as error:
            if error.status == 401:
                raise
            outcome = RequestOutcome(
                reference=request.reference,
                rule=request.rule,
                other_rules=request.other_rules,
                state="refused",
                note=str(error),
            )
        outcomes.append(outcome)
        requests.remove(machine, request)
    return outcomes


def _next_batch(machine: Machine, device: str, limit: int) -> Batch | None:
    with chain.writing(machine) as ledger:
        if ledger.note("device") not in (None, device):
            ledger.start_epoch()
        ledger.set_note("device", device)
        links = _within_size(ledger.offer(limit))
    if not links:
        return None
    name = f"{ledger.epoch}-{links[0].seq}-{links[-1].seq}"
    return Batch(name=name, epoch=ledger.epoch, links=links)


def _within_size(links: list[Link]) -> list[Link]:
    used = 0
    for count, link in enumerate(links):
        used += 2 * len(link.body.encode()) + 200  # Escaping can double it.
        if count and used > MAX_BATCH_BYTES:
            return links[:count]
    return links
