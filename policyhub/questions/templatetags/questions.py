"""A set's back-test, for the pages of apps below this one."""

import json
from datetime import datetime
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils.html import format_html

from agentclient.policy import release as signed
from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import ADMINISTER
from policyhub.policies.models import Change
from policyhub.questions import asking, results
from policyhub.questions.models import Question

register = template.Library()
register.filter("progress", results.progress)


@register.inclusion_tag("questions/parts/of_set.html", takes_context=True)
def backtest_of(
    context: template.RequestContext,
    name: str,
    source: str,
    release: signed.Release | None,
    before: datetime | None = None,
) -> dict[str, Any]:
    """Show the back-test that goes with this text of a set. `before` is when its review ended."""
    question = results.latest_backtest(name, source, before)
    may_read = question and (not question.is_hunt or Actor.of(context.request).can(ADMINISTER))
    has_rules = bool(release and release["rules"])
    return {
        "name": name,
        "question": question,
        "result": results.of(question) if question and may_read else None,
        "is_out_of_date": question and results.is_out_of_date(question, source, release),
        "is_missing": not (question or before) and has_rules and asking.is_allowed("backtest"),
    }


@register.simple_tag(takes_context=True)
def questions_of_change(context: template.RequestContext, change: Change) -> str:
    """Show a release's back-test, or a link to the hunt that the change proposes."""
    if change.kind == Change.Kind.RELEASE and change.policy_set:
        release = json.loads(change.compiled)
        shown = backtest_of(context, change.policy_set.name, change.source, release, change.closed)
        return render_to_string("questions/parts/of_set.html", shown)
    hunt = Question.objects.filter(change=change).only("kind").first()
    if hunt and Actor.of(context.request).can(ADMINISTER):
        return format_html('<p><a href="{}">Open the hunt</a></p>', hunt.get_absolute_url())
    return ""
