"""Small policy sets, published straight in the database."""

from policyhub.accounts.audit import Actor
from policyhub.policies import publishing


def set_text(name="base", program="rm", more=""):
    """A set with one rule, `<name>/no-<program>`."""
    return (
        f"schema: 1\nname: {name}\nlayer: enterprise\ncontact: '#help'\n{more}\n"
        f"rules:\n  - id: no-{program}\n    shell: {{program: {program}}}\n    message: Not here.\n"
    )


def publish(*args, by=None, stage=None, **options):
    """The Outcome of publishing `set_text(...)`."""
    return publishing.publish(by or Actor.system("test"), set_text(*args, **options), stage)
