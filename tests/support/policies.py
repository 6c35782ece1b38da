"""Small policy sets and exemptions, made straight in the database."""

from datetime import timedelta

from django.utils import timezone

from policyhub.accounts.audit import Actor
from policyhub.policies import delivery, exemptions, publishing, settings


def set_text(name="base", program="rm", more=""):
    """A set with one rule, `<name>/no-<program>`."""
    return (
        f"schema: 1\nname: {name}\nlayer: enterprise\ncontact: '#help'\n{more}\n"
        f"rules:\n  - id: no-{program}\n    shell: {{program: {program}}}\n    message: Not here.\n"
    )


def publish(*args, by=None, stage=None, **options):
    """The Outcome of publishing `set_text(...)`."""
    return publishing.publish(by or Actor.system("test"), set_text(*args, **options), stage)


def signed_index():
    """The index that check-ins give now."""
    return delivery.current().index


def stable_number(name="base"):
    """The number of the set's signed stable release, or None."""
    stable = signed_index()["sets"].get(name, {}).get("stable")
    return stable and stable["number"]


def exempted_rules():
    """The rules that the signed index lifts for anyone."""
    return sorted(entry["rule"] for entry in signed_index()["exemptions"])


def require_approvals():
    settings.require_approvals(Actor.system("test"), True)


def in_days(days):
    return timezone.now() + timedelta(days=days)


def exempt(rule="base/no-rm", *, by=None, days=1, **whom):
    """The Change that proposes an exemption for a `device`, a `group` or a `repo`."""
    terms = exemptions.Terms(rule, "A migration", in_days(days), **whom)
    return exemptions.propose(by or Actor.system("test"), terms)
