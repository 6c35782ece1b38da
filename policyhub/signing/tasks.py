from policyhub.jobs import periodic
from policyhub.signing import renewal


@periodic(600)
def renew_metadata() -> None:
    renewal.renew_due()


@periodic(3600)
def prune_targets() -> None:
    renewal.prune()
