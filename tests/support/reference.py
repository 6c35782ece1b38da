"""The pages of docs/ that come from the code. Running this module writes them."""

from agentclient.agents import capabilities
from policyhub.authoring import format as fmt
from policyhub.authoring import packs
from policyhub.authoring.compiler import kind_of
from policyhub.authoring.kinds import KINDS
from policyhub.authoring.shapes import Choice, Many
from tests.support import setup_grades
from tests.support.programs import CHECKOUT

_MADE = "<!-- Made by `python -m tests.support.reference`. Edit the code, not this page. -->"


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| "
        + " | ".join(
            " ".join(cell.split()).replace("|", r"\|").replace("*", r"\*") for cell in line
        )
        + " |"
        for line in lines
    )


def _fields(fields, required=()):
    def row(name, shape, meaning):
        item = shape.item if isinstance(shape, Many) else shape
        choices = f" ({', '.join(item.options)})" if isinstance(item, Choice) else ""
        return [f"`{name}`{choices}", "Required. " * (name in required) + meaning]

    return _table(
        ["Field", "Meaning"], [row(name, *described) for name, described in fields.items()]
    )


def _pack(versions):
    """A pack's rules with their action in each version, its options, and what each version adds."""
    newest_first = versions[::-1]
    rules = {}
    for pack in newest_first:
        rules |= {rule["id"]: rule for rule in pack.written if rule["id"] not in rules}

    def action(pack, rule_id):
        return pack.rule(rule_id).get("action", "deny") if rule_id in pack.rule_ids else "none"

    yield _table(
        ["Rule", "Kind", *(f"Version {pack.version}" for pack in newest_first)],
        [
            [f"`{id}`", kind_of(rule), *(action(pack, id) for pack in newest_first)]
            for id, rule in rules.items()
        ],
    )
    for name, option in {k: v for pack in versions for k, v in pack.options.items()}.items():
        having = [str(pack.version) for pack in versions if name in pack.options]
        only = f" (version {', '.join(having)})" if len(having) < len(versions) else ""
        default = f"`{', '.join(option.default)}`" if option.default else "empty"
        yield f"Option `{name}`{only}: {option.description} By default {default}."
    for pack in versions:
        if pack.changes:
            yield f"New in version {pack.version}: {' '.join(pack.changes)}"


def policy_reference():
    parts = [
        "# Policy reference",
        _MADE,
        "Every field of a set. [policy.md](policy.md) explains how they work together.",
    ]
    records = {"Set": fmt.SET, "Pack": fmt.PACK_USE, "Rule": fmt.RULE}
    records |= {
        "Example": fmt.EXAMPLE,
        "Context": fmt.CONTEXT,
        "Agent settings": fmt.AGENT_SETTINGS,
        "MCP server": fmt.MCP_SERVER,
        "Hook": fmt.HOOK,
        "Supervise": fmt.SUPERVISE,
    }
    for title, record in records.items():
        parts += [f"## {title}", _fields(record.fields, record.required)]
        for name, kind in KINDS.items() if record is fmt.RULE else ():
            parts += [f"### `{name}`", _fields(kind.described)]
    parts += ["## Packs", "[packs.md](packs.md) explains options, exceptions and versions."]
    for pack in map(packs.load, packs.names()):
        parts += [f"### `{pack.name}`", pack.description, *_pack(packs.every_version(pack.name))]
    return parts


def capability_table():
    def cell(one):
        return ". ".join(
            filter(None, (f"{one.evidence or 'no'} {one.version}".strip(), one.caveat))
        )

    rows = [
        [point.title, f"`{point.event}`", *map(cell, point.cells), point.fails]
        for point in capabilities.table()
    ]
    return [
        "# What each agent's hooks can do",
        _MADE,
        "\n".join(f"- **{word}**: {meaning}." for word, meaning in capabilities.EVIDENCE.items()),
        _table(
            ["Agent", "Hook point", "Block", "Ask", "Rewrite", "Context", "If the hook cannot run"],
            rows,
        ),
        "## Agent setup",
        _table(setup_grades.HEADER, setup_grades.rows()),
    ]


def pages():
    made = {"policy-reference.md": policy_reference(), "capabilities.md": capability_table()}
    return {CHECKOUT / "docs" / name: "\n\n".join(parts) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
