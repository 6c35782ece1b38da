from policyhub.ui import filters


class EvidencePeriod(filters.FilterSet):
    since = filters.day("The first day, in UTC.", required=True)
    until = filters.day("The last day, in UTC.", required=True)
