from policyhub.fleet import duplicates
from policyhub.jobs import periodic
from policyhub.reports import coverage


@periodic(coverage.CENSUS_SECONDS)
def take_census() -> None:
    duplicates.supersede_silent()
    coverage.take_census()
