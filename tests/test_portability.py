import re

from tests.support.programs import CHECKOUT


def test_no_regex_repeats_a_group_possessively():
    """Before Python 3.11.5, and so on Debian 12, such a repeat keeps half of a failed round."""
    sources = [
        path for top in ("agentclient", "policyhub") for path in (CHECKOUT / top).rglob("*.py")
    ]
    assert len(sources) > 100
    # A brace ends a group that an f-string puts in.
    assert [path for path in sources if re.search(r"[)}][*+?]\+", path.read_text())] == []
