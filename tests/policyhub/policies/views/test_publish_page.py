import pytest

from policyhub.policies import drafts
from policyhub.policies.models import Change, PolicySet, Release
from tests.support.pages import Form, text_of
from tests.support.policies import publish, require_approvals, set_text, stable_number
from tests.support.speaker import Speaker

PAGE = "/sets/base/publish/"


@pytest.fixture
def edit(actor):
    """Replaces the draft of a published set, whose draft starts out forbidding dd."""

    def save(text, who="author"):
        policy_set = PolicySet.objects.get()
        drafts.save(actor("author", who), policy_set, text, policy_set.revision)

    publish()
    save(set_text(program="dd"))
    return save


def test_publishing_reaches_the_next_check_in_once_however_often_it_is_clicked(edit, console):
    form = Form(console("author"), PAGE, "Publish")
    assert "Published base #2." in text_of(form.send(note="No more dd"))
    form.send(note="No more dd")
    assert Speaker().pull() == {"base": 2}
    assert [release.note for release in Release.objects.all()] == ["No more dd", ""]


def test_a_pilot_group_gets_it_and_the_rest_do_not(edit, console):
    pilot, other = Speaker(groups=["pilot"]), Speaker()
    Form(console("author"), PAGE, "Publish").send(audience="steps", groups=["pilot"], percent=0)
    assert (pilot.pull(), other.pull()) == ({"base": 2}, {"base": 1})


def test_a_rollout_to_nobody_is_refused(edit, console):
    page = Form(console("author"), PAGE, "Publish").send(audience="steps", percent=0)
    assert "Choose a pilot group" in text_of(page) and Release.objects.count() == 1


def test_a_stale_page_does_not_publish_what_a_colleague_typed_since(edit, console):
    form = Form(console("author"), PAGE, "Publish")
    edit(set_text(program="mv"), "colleague")
    assert "colleague changed this draft" in text_of(form.send())
    assert stable_number() == 1


def test_a_draft_with_errors_shows_them_and_cannot_be_published(edit, console):
    edit(set_text(more="colour: red"))
    client = console("author")
    assert "The policy has errors" in text_of(client.get(PAGE))
    client.post(PAGE, {"revision": PolicySet.objects.get().revision, "audience": "everyone"})
    assert stable_number() == 1


def test_it_warns_of_a_release_that_came_after_the_draft_was_begun(edit, console):
    client, warning = console("author"), "base #2 was published after this draft was begun"
    publish(program="mv")
    assert warning in text_of(client.get(PAGE))


def test_with_approvals_on_it_leads_to_the_review_and_publishes_nothing(edit, console):
    require_approvals()
    page = Form(console("author"), PAGE, "Send for review").send()
    assert page.wsgi_request.path == Change.objects.get(state="review").get_absolute_url()
    assert "Nothing changes until someone else approves" in text_of(page)
    assert stable_number() == 1


def test_an_approver_may_read_it_and_not_publish(edit, console):
    client = console("approver")
    assert "base/no-dd" in text_of(client.get(PAGE))
    typed = {"revision": PolicySet.objects.get().revision, "audience": "everyone"}
    assert client.post(PAGE, typed).status_code == 403 and stable_number() == 1
