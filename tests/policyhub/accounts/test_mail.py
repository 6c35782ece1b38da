import socket

import pytest
from django.core import mail as sent

from agentclient.policy.messages import ExemptionRequest, RequestOutcome
from policyhub.accounts import mail
from policyhub.accounts.models import Mail
from tests.support.speaker import Speaker, later


@pytest.fixture
def mail_server_down(settings):
    """Yields a function that brings it back."""
    working = settings.EMAIL_BACKEND
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = closed.getsockname()
        yield lambda: setattr(settings, "EMAIL_BACKEND", working)


def test_a_request_never_waits_for_the_mail_server_and_its_mail_is_not_lost(
    person, mail_server_down
):
    person("approver")
    asked = ExemptionRequest(reference="r1", rule="base/no-rm", reason="Why", user="ab")
    assert Speaker().ask("requests", asked, RequestOutcome).state == "waiting"
    assert Mail.objects.get().attempts == 0
    mail.send_waiting()
    mail.send_waiting()
    assert Mail.objects.get().attempts == 1 and "refused" in Mail.objects.get().error
    mail_server_down()
    with later(minutes=1):
        mail.send_waiting()
        mail.send_waiting()
    assert [one.to for one in sent.outbox] == [["approver@example.com"]]
