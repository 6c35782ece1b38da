"""Kinds of accident and of needless interruption, in many spellings. The labels are a model's."""

from pathlib import Path

import pytest

from tests.support import cases
from tests.support.packs import all_packs
from tests.support.programs import CHECKOUT

FILES = sorted((Path(__file__).parent / "cases").glob("*.jsonl"))


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return cases.Bench(tmp_path_factory.mktemp("bench"), all_packs())


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_the_newest_packs_agree_with_each_label(file, bench):
    """Nor does a back-test contradict the gate on any."""
    answers = [(case, bench.answer(case), bench.replay_faults()) for case in cases.read(file)]
    assert [(cases.name(case), faults) for case, _, faults in answers if faults] == []
    wrong = [
        f"{cases.name(case)}: {answer.get('message', 'allowed').splitlines()[0]}"
        for case, answer, _ in answers
        if not cases.agrees(case, answer)
    ]
    assert answers
    assert not wrong, "\n".join(wrong)


def test_the_packs_miss_only_the_public_reports_that_are_marked(bench):
    """Each was rewritten from the report at its `source`. docs/gate.md has the method."""
    reports = cases.read(Path(__file__).with_name("public_reports.jsonl"))
    missed = [case["source"] for case in reports if not cases.agrees(case, bench.answer(case))]
    assert missed == [case["source"] for case in reports if case.get("missed")]
    page = (CHECKOUT / "docs/gate.md").read_text()
    for half in ("open", "held-out"):
        right = ["missed" not in case for case in reports if case["half"] == half]
        assert f"{sum(right)} of {len(right)}" in page
