import pytest

from policyhub.groups import membership
from policyhub.policies import settings
from tests.support.fleet import make_device
from tests.support.pages import Form, text_of
from tests.support.policies import publish

pytestmark = pytest.mark.django_db


@pytest.fixture
def lab():
    return f"/groups/{membership.ensure(['lab'])['lab'].pk}/"


def test_the_pages_show_a_groups_coverage_and_the_sets_that_name_it(console, lab):
    make_device(groups=["lab"], state="proven")
    make_device(groups=["lab", "web"])
    publish(more="except_groups: [lab]")
    client = console("auditor")
    listed = text_of(client.get("/groups/?q=LA"))
    assert "50% 2" in listed and "web" not in listed
    page = text_of(client.get(lab))
    assert "1 proven, of 2" in page and "Left out of base" in page


def test_members_are_named_by_host_or_serial_and_one_unknown_name_moves_nobody(console, lab):
    make_device("Ada"), make_device(serial="C02 XYZ")
    client = console("operator")
    refused = text_of(Form(client, lab, "Add").send(devices="ada\nnobody"))
    assert "the name or serial nobody" in refused and "proven, of 0" in refused
    assert "proven, of 2" in text_of(Form(client, lab, "Add").send(devices="ada, c02xyz"))
    assert "proven, of 1" in text_of(Form(client, lab, "Remove").send(devices="Ada"))


def test_a_move_that_waits_for_review_is_not_called_saved(console, actor, lab):
    make_device("ada")
    publish(more="except_groups: [lab]")
    settings.require_approvals(actor("admin"), True)
    page = text_of(Form(console("operator"), lab, "Add").send(devices="ada"))
    assert "waits under Reviews" in page and "proven, of 0" in page and "Saved" not in page
