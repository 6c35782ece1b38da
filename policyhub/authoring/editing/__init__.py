"""Changes a YAML document's data, and leaves the rest of its text alone.

The comments are taken out, the values that differ are rewritten, and each comment is put back with
its entry, wherever that now stands. So a review shows only what changed. The result is read again,
and so is known to say what was meant.
"""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from policyhub.authoring.document import parse
from policyhub.authoring.editing import comments
from policyhub.authoring.editing.layout import TextLayout
from policyhub.authoring.editing.restoring import restore
from policyhub.authoring.editing.splicing import splice
from policyhub.authoring.editing.tracking import Counterparts, Tracker, same
from policyhub.authoring.problems import Unreadable
from policyhub.errors import Refused

# A further pass mends side effects: an anchored value's aliases change with it, and a block of text
# takes in a line of spaces that follows it.
_MAX_PASSES = 4


def data_of(text: str) -> dict[str, Any]:
    try:
        data = parse(text).plain()
    except Unreadable as error:
        raise Refused(f"Mend the YAML first, at {error}", code="unreadable") from None
    if not isinstance(data, dict):
        raise Refused("Mend the YAML first: a set is a map of fields.", code="unreadable")
    return data


def edit(text: str, change: Callable[[dict[str, Any]], object]) -> str:
    """The text after `change` has altered its data in place."""
    wanted = data_of(text)
    have, tracker = deepcopy(wanted), Tracker(wanted)
    change(wanted)
    if _is_json(text):
        return json.dumps(wanted, indent=2, ensure_ascii=False) + "\n"
    text = text if text.endswith("\n") else text + "\n"
    try:
        for attempt in range(_MAX_PASSES):
            if same(have, wanted):
                return text
            text = _rewritten(text, wanted, tracker.counterparts(have, wanted), inline=attempt > 0)
            have, tracker = parse(text).plain(), Tracker(None)
    except Unreadable as error:
        if error.problem.code == "limit":
            raise Refused(error.problem.message, code="limit") from None
    raise Refused(
        "The forms cannot make this change and keep the text around it, perhaps because of an "
        "anchor. Make it in the YAML tab.",
        code="not-editable",
    )


def _rewritten(
    text: str, wanted: dict[str, Any], counterparts: Counterparts, *, inline: bool
) -> str:
    old = TextLayout(text)
    found = comments.find(old)
    bare = TextLayout(comments.without(text, found)) if found else old
    return restore(found, old, splice(bare, wanted, counterparts, inline=inline), counterparts)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
