"""The list of sets, for the console and the API, in a fixed number of queries."""

from django.db.models import Prefetch, QuerySet

from policyhub.policies.models import Change, PolicySet, Rollout


def sets() -> QuerySet[PolicySet]:
    """Each has `open_rollouts` and `in_review`, which hold at most one row."""
    rollouts = Rollout.objects.filter(ended=None).select_related("release")
    in_review = Change.objects.filter(state=Change.State.REVIEW).defer("source", "compiled")
    return (
        PolicySet.objects.select_related("stable")
        .defer("draft", "stable__source", "stable__text")
        .prefetch_related(
            Prefetch("rollouts", rollouts.defer("release__source", "release__text"), "open_rollouts"),
            Prefetch("changes", in_review, "in_review"),
        )
    )
