"""Hypothesis strategies for hooks.json files as people and their tools leave them."""

import json

from hypothesis import strategies as st

_GAPS = ["", "", " ", "\n", "\n    ", "\r\n\t", " /* note */ ", " // note, ]\n", "/* note\n */"]
_COMMANDS = ["fmt", "./policyhub-hook", "curl https://a.example", "ls src/**/a", 'é "x" \\', "/*"]
_EVENTS = ["stop", "preToolUse", "afterFileEdit", "sessionEnd"]

_JUNK = st.sampled_from([None, True, 0, -1.5, 10**30, "", "//", [], {}, [[1], {"a": None}]])
_VALID_ENTRY = st.fixed_dictionaries(
    {"command": st.sampled_from(_COMMANDS)},
    optional={"timeout": st.just(5), "matcher": st.just("Shell|Read"), "x-vendor": _JUNK},
)
_ANY_ENTRY = st.one_of(
    _VALID_ENTRY,
    _JUNK,
    st.fixed_dictionaries({"command": _JUNK}),
    st.fixed_dictionaries({"command": st.just("x"), "matcher": st.sampled_from(["(?i)x", "*.a"])}),
)
_VALID = st.fixed_dictionaries(
    {
        "version": st.just(1),
        "hooks": st.dictionaries(st.sampled_from(_EVENTS), st.lists(_VALID_ENTRY, max_size=3)),
    },
    optional={"$schema": st.just("https://example.com/hooks.json")},
)
_ANY = st.fixed_dictionaries(
    {},
    optional={
        "hooks": st.dictionaries(
            st.sampled_from([*_EVENTS, "beforeFileEdit", "\ud800"]),
            st.lists(_ANY_ENTRY, max_size=3) | _JUNK,
        )
        | _JUNK,
        "version": st.just(1) | _JUNK,
    },
)


@st.composite
def hooks_texts(draw, *, valid=False):
    random = draw(st.randoms(use_true_random=True))
    gaps = random.sample(_GAPS, random.randint(1, 4))

    def spaced(text):
        return random.choice(gaps) + text + random.choice(gaps)

    def lay_out(value):
        if isinstance(value, dict):
            pairs = [*value.items()]
            if pairs and not valid and random.random() < 0.1:
                pairs.insert(0, random.choice(pairs))
            inner = ",".join(f"{spaced(json.dumps(key))}:{lay_out(item)}" for key, item in pairs)
            return spaced("{" + (inner or spaced("")) + "}")
        if isinstance(value, list):
            return spaced("[" + (",".join(map(lay_out, value)) or spaced("")) + "]")
        return spaced(json.dumps(value, ensure_ascii=False))

    return lay_out(draw(_VALID if valid else _VALID | _ANY))


def saved_files():
    encodings = st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return st.builds(str.encode, hooks_texts(), encodings) | st.binary(max_size=30)
