"""Storing an upload: each event once, however often its batch arrives."""

from collections import defaultdict

from django.db import transaction
from django.utils import timezone

from agentclient.policy.messages import COUNTS_EXEMPTIONS, MAX_BATCH_EVENTS, Batch, Link, Receipt
from policyhub.errors import Refused, TooLarge
from policyhub.fleet.models import Device
from policyhub.telemetry import amendments, chains, stream, tallies
from policyhub.telemetry.models import Chain, Event, Kind
from policyhub.telemetry.reading import EventReader, IdentifyServer


@transaction.atomic
def receive(
    device: Device, batch: Batch, *, subjects: bool, servers: IdentifyServer | None = None
) -> Receipt:
    """Store a batch's new events.

    `subjects` is whether its commands and paths may be kept. Without `servers`, the names of MCP
    servers and tools are dropped, and so are the counts of their calls.
    """
    if len(batch.links) > MAX_BATCH_EVENTS:
        raise TooLarge(f"An upload may hold at most {MAX_BATCH_EVENTS:,} events.")
    if not (0 < len(batch.epoch) <= 100 and batch.epoch.isprintable()):
        raise Refused("The epoch must be 1 to 100 printable characters.", code="invalid")
    now = timezone.now()
    chain, is_new = Chain.objects.select_for_update().get_or_create(
        device=device, epoch=batch.epoch
    )
    links = [link for link in batch.links if 0 < link.seq <= chains.MAX_SEQ]
    if is_new and device.cloned_from_id and links:
        # A clone goes on where the copied ledger stood; the rest is the original's.
        chain.seq = min(link.seq for link in links) - 1
    result = chains.follow(chain, links, _stored_hashes(chain, links))

    reader = EventReader(device, chain, now, subjects=subjects, servers=servers)
    for link in result.new:
        reader.read(link)
    stored = len(result.new) - reader.set_aside
    for link in result.rejected:
        reader.reject(link, "Its hash conflicts with the chain.")
    if result.skipped:
        reader.note(Kind.GAP, "sequence numbers were skipped", count=result.skipped)
    if result.conflict:
        chain.broken = chain.broken or now
        reader.note(Kind.CHAIN_BREAK, result.conflict)

    chain.updated = now
    has_gap = any(event.kind == Kind.GAP for event in reader.events)
    if has_gap or COUNTS_EXEMPTIONS not in device.features:
        chain.uses_unknown_until = now
    chain.save()
    _store(device, reader)
    unnumbered = len(batch.links) - len(links)
    return Receipt(name=batch.name, stored=stored, set_aside=reader.set_aside + unnumbered)


def _store(device: Device, reader: EventReader) -> None:
    events, replaced = amendments.merge(device, reader.events, reader.amends)
    totals = reader.totals + tallies.of_events(events)
    if replaced:
        totals.subtract(tallies.of_events(replaced))
        Event.objects.filter(pk__in=[event.pk for event in replaced]).delete()
    stream.append(events)
    tallies.add(totals)


def _stored_hashes(chain: Chain, links: list[Link]) -> dict[int, set[str]]:
    hashes = defaultdict(set)
    if again := [link.seq for link in links if link.seq <= chain.seq]:
        for seq, digest in Event.objects.filter(chain=chain, seq__in=again).values_list(
            "seq", "hash"
        ):
            hashes[seq or 0].add(digest)
    return hashes
