"""A rule's examples are judged as the gate judges a real call."""

import json

import pytest

from policyhub.authoring import check

GUARDED = {"file": {"paths": ["config/prod/app.yaml"], "access": ["delete"]}}
PROD = {"mcp": {"regex": "^prod$"}}
AS_TEXT = {"mcp": "query", "arguments": '{"db": "prod"}'}


def report(rule, examples):
    written = {"id": "rule", "message": "No.", **rule} | examples
    return check(json.dumps({"schema": 1, "name": "a", "layer": "team", "rules": [written]}))


def severities(rule, side, example):
    problems = report(rule, {"examples": {side: [example]}}).problems
    return [problem.severity for problem in problems if problem.code == "example-failed"]


@pytest.mark.parametrize(("rule", "example"), [(GUARDED, {"delete": "config"}), (PROD, AS_TEXT)])
def test_what_only_a_real_call_matches_is_a_warning_under_pass(rule, example):
    assert severities(rule, "match", example) == []
    assert severities(rule, "pass", example) == ["warning"]
    assert report(rule, {"examples": {"pass": [example]}}).release == report(rule, {}).release


@pytest.mark.parametrize(
    ("rule", "side", "example"),
    [
        (GUARDED, "pass", {"delete": "config/prod/app.yaml"}),
        (GUARDED, "match", {"delete": "build"}),
        (PROD, "pass", {"mcp": "query", "arguments": {"db": "prod"}}),
        ({"shell": {"program": "a"}}, "pass", "$(" * 100 + ")" * 100),
    ],
)
def test_an_example_that_fails_however_it_is_read_is_an_error(rule, side, example):
    assert severities(rule, side, example) == ["error"]


@pytest.mark.parametrize(
    ("rule", "example"),
    [
        ({"tool": {"names": "WebFetch"}}, {"tool": "WebFetch"}),
        ({"session": {"models": "tiny"}}, {"shell": "ls", "model": "tiny"}),
        ({"file": {"paths": "*.pem"}}, {"shell": "type a.pem", "dialect": "cmd"}),
    ],
)
def test_an_example_may_describe_more_or_less_than_one_payload_holds(rule, example):
    assert severities(rule, "match", example) == []
