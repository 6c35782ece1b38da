import random
import re
from copy import deepcopy
from itertools import count

import pytest
import yaml

from policyhub.authoring import data_paths, editing, templates
from policyhub.errors import Refused

RULES = """\
# The file's own.
name: base  # never renamed
rules:
  # --- Files ---

  # Legal asked for a.
  - id: a  # the first
    action: ask  # for now
    # severity: high

  # b is - more or less - new.
  - {id: b, action: deny}  # the second
  # - id: old
# Last words.
"""


def put(*path, value):
    return lambda data: data_paths.put(data, path, value)


def drop(*path):
    return lambda data: data_paths.drop(data, path)


def test_a_removed_entry_takes_only_its_own_comments():
    assert editing.edit(RULES, drop("rules", 0)) == (
        "# The file's own.\nname: base  # never renamed\nrules:\n  # --- Files ---\n\n"
        "  # b is - more or less - new.\n  - {id: b, action: deny}  # the second\n"
        "  # - id: old\n# Last words.\n"
    )


def test_a_moved_entry_takes_its_comments_and_layout_along():
    assert editing.edit(RULES, lambda data: data["rules"].reverse()) == (
        "# The file's own.\nname: base  # never renamed\nrules:\n  # --- Files ---\n\n"
        "  # b is - more or less - new.\n  - {id: b, action: deny}  # the second\n\n"
        "  # Legal asked for a.\n  - id: a  # the first\n    action: ask  # for now\n"
        "    # severity: high\n  # - id: old\n# Last words.\n"
    )


def test_headings_and_commented_out_items_outlive_their_list():
    left = re.findall("#.*", editing.edit(RULES, drop("rules")))
    assert left == [
        "# The file's own.", "# never renamed", "# --- Files ---", "# - id: old", "# Last words.",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("a: [x, y]  # c\n", put("a", 2, value="z"), "a: [x, y, z]  # c\n"),
        ("a: x  # c\nb: 1\n", put("a", value="l\nm"), "a: |-  # c\n  l\n  m\nb: 1\n"),
        ("a: |  # c\n  l # text\nb: 1\n", put("a", value="x"), "a: x  # c\nb: 1\n"),
        ("a: x\n    # c\nb: 1\n", put("a", value="l\nm"), "a: |-\n  l\n  m\n# c\nb: 1\n"),
        ("a:  # c\nb: 1\n", put("a", value=["x"]), "a: [x]  # c\nb: 1\n"),
        ("a:  # c\n  - x  # d\n", put("a", value=[]), "a: []  # c\n"),
        ("a:\n  # c\n  x\n", put("a", value="z"), "  # c\na: z\n"),
        (
            "a: [x,  # X\n    y]  # Y\n",
            put("a", 2, value="z"),
            "a: [x,  # X\n    y,  # Y\n    z]\n",
        ),
        ("a: [x,  # X\n    y]  # Y\n", drop("a", 0), "a: [y]  # Y\n"),
        ("a: [\n  x,\n  # y,\n]\n", put("a", 1, value="z"), "a: [\n  x,\n  z,\n  # y,\n]\n"),
        ("a:\n- x: 1  # one\n- x: 1  # two\n", drop("a", 0), "a:\n- x: 1  # two\n"),
        ("a:\n- x: 1\n  # Y\n  y: 2\n", drop("a", 0, "x"), "a:\n# Y\n- y: 2\n"),
        (
            "packs:\n- git  # G\n- secrets  # S\n",
            put("packs", value=[{"name": "secrets", "action": "ask"}]),
            "packs:\n- name: secrets  # S\n  action: ask\n",
        ),
        (
            "packs:\n- name: git  # G\n  action: ask  # A\n",
            put("packs", value=["git"]),
            "packs:\n- git  # G\n",
        ),
        (
            "rules:\n  id: a  # A\n",
            put("rules", 1, value={"id": "b"}),
            "rules:\n  - id: a  # A\n  - id: b\n",
        ),
        (
            "s:\n- loops  # L\n- drift  # D\n",
            put("s", value={"signals": ["loops", "drift"]}),
            "s: {signals: [loops,  # L\n              drift]}  # D\n",
        ),
        (
            "s:\n  signals: [loops]  # L\n  follow_up: true  # F\n",
            put("s", value=["loops"]),
            "s: [loops]  # L\n",
        ),
        (
            "h:\n  stop:\n    # C\n    - command: x  # X\n    - command: y\n",
            put("h", value={"stop": [{"command": "y"}], "end": [{"command": "x", "timeout": 5}]}),
            "h:\n  stop:\n    - command: y\n  end:\n    # C\n    - command: x  # X\n"
            "      timeout: 5\n",
        ),
        (
            "s:\n  # C\n  a.sh: |\n    true\n",
            put("s", value={"b.sh": "true\n"}),
            "s:\n  # C\n  b.sh: |\n    true\n",
        ),
        ("a: &x v  # A\nb: *x  # B\n", put("a", value="w"), "a: &x w  # A\nb: v  # B\n"),
        (
            "a: &x {p: 1, q: 2}\nb:\n  <<: *x\n  r: 3  # R\n",
            drop("b", "p"),
            "a: &x {p: 1, q: 2}\nb:\n  r: 3  # R\n  q: 2\n",
        ),
    ],
)
def test_a_comment_stays_with_what_it_is_about(before, change, after):
    assert editing.edit(before, change) == after


def test_a_change_that_would_orphan_an_alias_is_refused():
    with pytest.raises(Refused, match="anchor"):
        editing.edit("a: &x v\nb: *x\n", drop("a"))


@pytest.mark.parametrize("name", templates.names())
def test_a_change_of_one_value_changes_nothing_else(name):
    text = templates.load(name).text
    changed = re.sub("(?m)^layer: .*", "layer: user", text)
    assert editing.edit(text, put("layer", value="user")) == changed


class Document:
    """Random YAML in mixed styles. Each comment names the one key or item that it is about."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()
        self.text = "# header\nid: set\n" + self.block(0, 3, is_map=True)

    def word(self):
        return f"w{next(self.numbers)}w"

    def note(self, side, word, before, after=""):
        return f"{before}# {side} - {word}, [it's]{after}" if self.random.random() < 0.6 else ""

    def block(self, indent, depth, is_map):
        text, pad = "", " " * indent
        for _ in range(self.random.randint(1, 4)):
            word, kind = self.word(), self.random.random() if depth else 1
            beside = self.note("beside", word, "  ")
            text += self.random.choice(["", "", "\n"]) + self.note("above", word, pad, "\n") + pad
            if kind < 0.4 and is_map:
                inner = self.random.random() < 0.5
                deeper = indent + self.random.choice([2, 4] if inner else [0, 2])
                text += f"{word}:{beside}\n{self.block(deeper, depth - 1, inner)}"
            elif kind < 0.4:
                text += f"- id: {word}{beside}\n{self.block(indent + 2, depth - 1, True)}"
            elif kind < 0.6 and is_map:
                text += f"{word}: {self.flow(word, indent + 2, depth - 1)}\n"
            elif kind < 0.7 and is_map:
                text += f"{word}: |{beside}\n{pad}  text # of\n\n{pad}  {self.word()}\n"
            else:
                value = self.random.choice(["{}", "'{} # x'"]).format(self.word())
                text += f"{word}: {value}{beside}\n" if is_map else f"- {word}{beside}\n"
        return text

    def flow(self, owner, indent, depth):
        is_map, pad, lines = self.random.random() < 0.5, " " * indent, []
        opening, closing = "{}" if is_map else "[]"
        words = [self.word() for _ in range(self.random.randint(1, 4))]
        items = [f"{word}: {self.word()}" if is_map else word for word in words]
        if self.random.random() < 0.3:
            return opening + ", ".join(items) + closing + self.note("beside", owner, " ")
        for word, item in zip(words, items, strict=True):
            comma = "," if word != words[-1] or self.random.random() < 0.5 else ""
            item += comma + self.note("beside", word, " ")
            if is_map and depth and self.random.random() < 0.3:
                item = re.sub(
                    r"( #.*)?\Z",
                    rf"{comma}\1",
                    f"{word}: {self.flow(word, indent + 2, 0)}",
                    count=1,
                )
            lines.append(self.note("above", word, pad, "\n") + pad + item)
        head = opening + self.note("beside", owner, " ")
        return "\n".join([head, *lines, pad + closing])

    def change(self, data):
        holder = self.random.choice([*collections(data)])
        steps = (
            [it for it in holder if it != "id"] if isinstance(holder, dict) else range(len(holder))
        )
        step, verb = self.random.choice(steps), self.random.choice(["set", "add", "remove", "move"])
        fresh = self.random.choice([self.word(), "two\nlines\n", [self.word()], {"k": self.word()}])
        if verb == "remove":
            del holder[step]
        elif isinstance(holder, dict):
            # A list in place of a list would read as a change of its first item.
            fresh = fresh[0] if isinstance(fresh, list) and type(holder[step]) is list else fresh
            holder[step if verb == "set" else self.word()] = fresh
        elif verb == "move":
            holder.insert(self.random.randrange(len(holder)), holder.pop(step))
        elif verb == "set" and isinstance(holder[step], str):
            holder[step] += "-changed"
        else:
            holder.insert(self.random.randint(0, len(holder)), fresh)


def collections(value):
    if isinstance(value, dict | list):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from collections(child)


@pytest.mark.parametrize("in_place", [True, False], ids=["in place", "sent whole"])
def test_any_change_keeps_each_comment_with_its_entry(in_place):
    for seed in range(300):
        document, wanted = Document(seed), {}

        def change(data, document=document, wanted=wanted):
            document.change(data)
            wanted.update(deepcopy(data))
            data.update({} if in_place else wanted)

        edited = editing.edit(document.text, change)
        assert yaml.safe_load(edited) == wanted, seed
        notes = re.findall(r"# (above|beside) - (\w+)", document.text)
        remaining = [note for note in notes if note[1] in str(wanted)]
        assert sorted(re.findall(r"# (above|beside) - (\w+)", edited)) == sorted(remaining), seed
        assert edited.startswith("# header\n"), seed
        for side, word in remaining:
            above = rf"# above - {word}.*\n[ -]*(id: )?{word}"
            assert re.search(above if side == "above" else rf"{word}.*# beside - {word}", edited), (
                seed
            )
