"""What `policyhub sign` shows a key holder, when the server may be lying."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from securesystemslib.signer import CryptoSigner
from tuf.api.metadata import Delegations

from agentclient.policy.selection import INDEX_TARGET, release_target
from policyhub.errors import Refused
from policyhub.policies import signing_preview
from policyhub.signing import documents
from tests.support.policy import release, rule

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def offer(**programs):
    """Targets metadata and its files, for a set whose channels forbid these programs."""
    texts, pointers = {}, {}
    for channel, program in programs.items():
        text = canonical(release(rule("shell", program=program)))
        pointers[channel] = {"digest": documents.digest(text)}
        texts[release_target(documents.digest(text))] = text
    texts[INDEX_TARGET] = canonical({"sets": {"base": pointers}})
    listed = [(name, documents.digest(text), len(text)) for name, text in texts.items()]
    return documents.targets(listed, 1, NOW), {documents.digest(it): it for it in texts.values()}


def test_a_candidate_is_shown_against_the_stable_release_that_the_key_last_signed():
    old = signing_preview.content(*offer(stable="rm"), NOW)
    new = signing_preview.content(*offer(stable="rm", candidate="dd"), NOW)
    index, changed = signing_preview.differences("targets", old, new)
    assert (index.title, changed.title) == ("The index", "base candidate: Rule base/rule")
    assert {"-  program: [rm]", "+  program: [dd]"} <= set(changed.lines)


@pytest.mark.parametrize(
    ("field", "value", "why"),
    [
        ("expires", NOW + timedelta(days=400), "it would last until 2031-02-05"),
        ("version", 2**40, "lies in the future"),
        ("unrecognized_fields", {"hidden": 1}, "fields that this command cannot show"),
        ("delegations", Delegations({}, {}), "let other keys sign policy"),
    ],
)
def test_metadata_that_grants_more_than_it_shows_is_refused(field, value, why):
    document, files = offer(stable="rm")
    setattr(document.signed, field, value)
    with pytest.raises(Refused, match=why):
        signing_preview.content(document, files, NOW)


def test_a_file_that_is_not_the_one_to_be_signed_is_refused():
    document, files = offer(stable="rm")
    shown = {digest: text.replace('["rm"]', '["dd"]') for digest, text in files.items()}
    with pytest.raises(Refused, match="not the one that would be signed"):
        signing_preview.content(document, shown, NOW)


def test_a_file_that_the_index_does_not_name_is_refused():
    document, files = offer(stable="rm")
    document.signed.targets |= offer(stable="dd")[0].signed.targets | document.signed.targets
    with pytest.raises(Refused, match="that the index does not name"):
        signing_preview.content(document, files, NOW)


def test_other_bytes_under_the_name_of_a_release_are_refused():
    document, files = offer(stable="rm")
    next(iter(document.signed.targets.values())).hashes["sha256"] = "0" * 64
    with pytest.raises(Refused, match="listed under another's name"):
        signing_preview.content(document, files, NOW)


def test_a_root_that_gives_a_known_name_to_another_key_is_refused():
    known, other = (CryptoSigner.generate_ed25519().public_key for _ in range(2))
    other.keyid = known.keyid
    with pytest.raises(Refused, match="is another key"):
        signing_preview.content(documents.first_root({"root": other}, NOW), {}, NOW)
