"""Try it's page and API. tests/e2e/test_one_judge.py holds its verdicts against the gate's."""

import time

import pytest

from agentclient.agents import registry
from policyhub.accounts.audit import Actor
from policyhub.fleet.models import Device
from policyhub.policies import publishing
from policyhub.policies.stages import EVERYONE
from tests.support.speaker import Speaker

POLICY = """
schema: 1
name: base
layer: enterprise
rules:
  - {id: prod, mcp: {servers: [billing], regex: '^prod$'}, message: Not there.}
  - {id: remote, mcp: {urls: ["https://mcp.example.net/**"]}, message: Not there.}
  - {id: payroll, file: {paths: [payroll.csv]}, action: ask, message: <b>Sure?</b>}
  - {id: tail, text: {regex: 'one\\ntwo $'}, message: Not that.}
"""


@pytest.fixture(autouse=True)
def published(db):
    publishing.publish(Actor.system("test"), POLICY, EVERYONE)


@pytest.fixture
def ask(api):
    client = api("auditor")
    return lambda **body: client.post("/api/v1/try/", body, format="json")


@pytest.fixture
def page(console):
    return lambda **fields: console("auditor").post("/try/", fields).content.decode()


def test_the_api_answers_for_cursor_unless_an_agent_is_named(ask):
    told = ask(action={"read": "payroll.csv"}).json()
    assert (told["agent"], told["verdict"], told["rule"]) == ("cursor", "deny", "base/payroll")
    assert [(it["action"], it["effect"]) for it in told["matches"]] == [("ask", "decides")]
    assert told["notes"] == [
        "Cursor cannot ask here, so it gets a deny, which the developer can lift once with "
        "policyhub-agent allow."
    ]
    [hook] = told["hooks"]
    assert (hook["event"], hook["answer"]["user_message"]) == ("preToolUse", told["message"])
    assert ask(action={"read": "payroll.csv"}, agent="claude").json()["verdict"] == "ask"


@pytest.mark.parametrize("agent", registry.NAMES)
def test_arguments_in_a_string_are_read_as_json(ask, agent):
    action = {"mcp": "query", "server": "billing", "arguments": '{"db": "prod"}'}
    assert ask(action=action, agent=agent).json()["rule"] == "base/prod"


def test_the_servers_own_files_say_nothing_about_an_mcp_server(ask, tmp_path):
    settings = '{"mcpServers": {"docs": {"url": "https://mcp.example.net/a"}}}'
    (tmp_path / ".mcp.json").write_text(settings)
    action = {"mcp": "query", "server": "docs", "cwd": str(tmp_path)}
    assert ask(action=action, agent="claude").json()["verdict"] == "allow"


@pytest.mark.parametrize(
    ("agent", "action", "note"),
    [
        ("codex", {"read": "a b"}, "judged as: cat '/home/dev/project/a b'"),
        ("codex", {"mcp": "drop-table"}, "this tool's name as drop_table"),
        ("gemini", {"model": "tiny"}, "does not tell its hooks which model"),
        ("codex", {"email": "a@example.net"}, "does not tell its hooks which account"),
    ],
)
def test_it_says_what_the_agents_hooks_do_not_see(ask, agent, action, note):
    [given] = ask(action=action, agent=agent).json()["notes"]
    assert note in given


def test_it_says_when_the_device_would_not_apply_the_verdict(ask):
    device = Speaker().sync(paused_until=int(time.time()) + 600)
    unwired, paused = ask(action="ls", device=device.id, agent="codex").json()["notes"]
    assert "is paused" in paused and "Codex CLI is not wired" in unwired


def test_it_says_when_the_device_does_not_hold_what_was_tried(ask):
    device = Speaker().sync()
    assert ask(action="ls", device=device.id).json()["notes"] == []
    publishing.publish(Actor.system("test"), POLICY.replace("payroll", "wages"), EVERYONE)
    assert "holds other releases" in ask(action="ls", device=device.id).json()["notes"][0]
    device.check_in(uninstalled=True)
    assert "was uninstalled" in ask(action="ls", device=device.id).json()["notes"][0]


def test_the_api_names_what_is_wrong(ask):
    assert "agent" in ask(action="ls", agent="vim").json()["fields"]
    deep = {}
    for _ in range(400):
        deep = {"a": deep}
    refused = ask(action={"mcp": "query", "arguments": deep})
    assert refused.status_code == 400 and "action" in refused.json()["fields"]


def test_the_page_takes_a_servers_name_address_and_arguments(page):
    call = {"kind": "mcp", "action": "query", "server_name": "billing"}
    assert "by base/prod" in page(**call, arguments='{"db": "prod"}')
    assert "no rule objects" in page(**call, arguments='{"db": "preprod"}')
    assert "by base/remote" in page(**call, server="https://mcp.example.net/sse")
    assert "must be a JSON object" in page(**call, arguments="db=prod")


def test_the_page_passes_over_the_fields_of_other_actions(page):
    shown = page(kind="read", action="payroll.csv", agent="claude", arguments="{", server_name="a")
    assert ">Ask</span>" in shown and "<b>Sure?" not in shown


def test_the_page_judges_content_as_it_was_typed(page):
    assert "by base/tail" in page(kind="write", action="a.txt", content="one\r\ntwo ")


def test_the_page_says_when_on_error_decides(page):
    shown = page(action="$(" * 100 + ")" * 100)
    assert ">Deny</span>" in shown and "by the on_error setting" in shown


def test_the_page_shows_the_whole_command_of_an_entry_with_args(console):
    page = console("auditor").get("/try/", {"os": "linux"})
    assert "/opt/policyhub/bin/policyhub-hook claude gate" in page.text


def test_the_page_finds_a_device_by_name_or_number_and_never_guesses(page):
    first, second = Speaker().sync(), Speaker().sync()
    Device.objects.update(name="twin")
    assert "Several devices have this name" in page(device="twin")
    assert Device.objects.get(pk=second.id).get_absolute_url() in page(device=f"#{second.id}")
    Device.objects.filter(pk=first.id).update(name="one")
    assert ">one</a>" in page(device="one")
    assert "No active device" in page(device="nobody")


def test_a_described_script_is_followed(ask):
    files = {"a.sh": "./b.sh", "b.sh": "cat payroll.csv", "large.sh": "x" * 110_000}
    told = ask(action={"shell": "sh a.sh", "files": files}, agent="claude").json()
    assert told["scripts"] == ["/home/dev/project/a.sh", "/home/dev/project/b.sh"]
    assert [(it["subject"], it["in_script"]) for it in told["matches"]] == [
        ("/home/dev/project/b.sh", "/home/dev/project/payroll.csv")
    ]
    told = ask(action={"shell": "sh large.sh", "files": files}, agent="claude").json()
    assert told["verdict"] == "deny" and "100,000 characters" in told["error"]
    assert "Not all of /home/dev/project/large.sh is judged" in told["notes"][0]
    too_many = ask(action={"shell": "ls", "files": {f"f{n}": "" for n in range(201)}})
    assert "at most 200 files" in too_many.json()["detail"]


def test_the_page_takes_files(page):
    files = "--- Makefile\r\nall:\r\n  sh ~/'<i>.sh'\r\n--- ~/<i>.sh\r\ncat payroll.csv"
    shown = page(action="make", laptop_files=files)
    assert "by base/payroll" in shown and "Makefile#all, /home/dev/&lt;i&gt;.sh" in shown
    assert "Start each file with a line" in page(action="make", laptop_files="all:")
    assert "is described twice" in page(action="make", laptop_files="--- a\n--- a \n")
