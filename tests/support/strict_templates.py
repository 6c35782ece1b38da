"""Fails any test in which one of our templates uses a name that its view did not give.

Django renders such a name as nothing, and `string_if_invalid` does not reach into `if` and `for`.
Two lookups may find nothing: an attribute of a name that was given as None, and a query parameter.
"""

from contextvars import ContextVar
from pathlib import Path

import pytest
from django.http import QueryDict
from django.template.base import Node, Variable, VariableDoesNotExist

import policyhub

OURS = str(Path(policyhub.__file__).parent)
_rendering = ContextVar("rendering", default=None)
missing = []


@pytest.fixture(autouse=True, scope="session")
def _watch_lookups():
    render, look_up = Node.render_annotated, Variable._resolve_lookup

    def watched_render(node, context):
        outer = _rendering.set(node)
        try:
            return render(node, context)
        finally:
            _rendering.reset(outer)

    def watched_look_up(variable, context):
        try:
            return look_up(variable, context)
        except VariableDoesNotExist as error:
            node = _rendering.get()
            may_lack = isinstance(error.params[1], QueryDict | None)
            if not may_lack and node and node.origin.name.startswith(OURS):
                missing.append(f"{node.origin.template_name}:{node.token.lineno} {variable.var}")
            raise

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Node, "render_annotated", watched_render)
        patch.setattr(Variable, "_resolve_lookup", watched_look_up)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    # `if` swallows every exception, so the names are collected and reported afterwards.
    try:
        result = yield
    finally:
        found = sorted(set(missing))
        missing.clear()
    if found:
        pytest.fail("\n".join(["Templates use names that are not given:", *found]), pytrace=False)
    return result
