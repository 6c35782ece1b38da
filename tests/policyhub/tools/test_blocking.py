import pytest

from agentclient.install.tools import identity
from policyhub import authoring
from policyhub.authoring import editing, yaml_writer
from policyhub.policies import drafts, publishing
from policyhub.policies.models import PolicySet, Release
from policyhub.tools import block_rules
from policyhub.tools.models import Tool
from tests.support.pages import Form, text_of
from tests.support.policies import publish
from tests.support.speaker import Speaker, tool

# A server's name and definition, its rules' ways, and the other calls that they deny and spare.
CASES = [
    (
        *("a", {"url": "https://mcp.example.shop/x"}, ["host"]),
        ["https://mcp.example.shop", "http://MCP.example.shop:8443/a/b?c=d"],
        ["https://mcp.example.shop.example.net/", "https://example.net/mcp.example.shop"],
    ),
    ("a", {"url": "http://intranet:81/"}, ["host", "launch"], [], ["http://intranet2:81/"]),
    ("a", {"url": "http://[2001:db8::1]:81/x"}, ["host"], [], ["http://[2001:db8::11]/"]),
    (
        *("a", {"command": "npx -y @acme/mcp"}, ["launch"]),
        ["npx @acme/mcp@1.2 --x", "npx --package=@acme/mcp run"],
        ["npx -y @acme/mcp-other", "npx -y @other-acme/mcp"],
    ),
    (
        *("a", {"command": "uvx mcp-git -r ."}, ["launch"]),
        ["uvx mcp-git==1", "uvx mcp-git[all]", "mcp-git"],
        ["uvx mcp-github", "npx @other/mcp-git", "npx files /home/dev/mcp-git"],
    ),
    (
        *("a", {"command": "bin/ledger --stdio"}, ["launch"]),
        ["ledger", "env A=1 ledger", r'"C:\Program Files\ledger.exe" -v'],
        ["ledgers", "my-ledger", "npx files /home/dev/ledger", "node /opt/ledger/other.js"],
    ),
    ("a", {"command": "docker run -i acme/mcp:1"}, ["launch"], [], ["docker run acme/mcp2"]),
    ("a", {"command": "python -m acme.io"}, ["launch"], [], ["python -m acme.ios"]),
    ("n*[1]? {a,b}: #", {"command": "python3 a.py"}, ["name"], [], ["no1x {a,b}: #"]),
    ("local", {"url": "http://127.0.0.1:81/"}, ["name"], [], ["other"]),
    ("plugin:a:b", {"url": "https://example.com/"}, ["host", "name"], [], []),
]


@pytest.mark.parametrize(("name", "entry", "ways", "denied", "spared"), CASES)
def test_the_advised_rules_deny_that_server_and_no_other(name, entry, ways, denied, spared):
    [found] = identity.of_server(entry)
    server = Tool(name=name, identity=found.name, version=found.version, digest=found.digest)
    assert block_rules.advised(server) == ways
    rules = [block_rules.rule(server, way) for way in ways]
    [(field, own)] = [("server", name)] if ways == ["name"] else entry.items()
    denied = [own, *denied]
    for side, calls in (("match", denied), ("pass", spared)):
        rules[0]["examples"][side] += [{"mcp": "any", field: call} for call in calls]
    policy = {"schema": 1, "name": "x", "layer": "enterprise", "contact": "#help", "rules": rules}
    assert authoring.check(yaml_writer.document(policy)).problems == []


@pytest.mark.django_db
def test_block_adds_to_a_draft_once_and_publishes_nothing(console):
    publish(more="# Keep this.")
    Speaker().has(tool(), tool("wiki"))
    first, second = Tool.objects.order_by("name")
    client, page = console("author"), f"/tools/{first.pk}/block/"
    form, stale = (Form(client, page, "Draft the rule") for _ in range(2))
    assert "denies them too: wiki" in text_of(form.page)
    assert "Tick at least one" in text_of(form.send(by=None))
    assert "Nothing is blocked until it is published" in text_of(form.send(set="base"))
    assert "blocks this server already" in text_of(stale.send(set="base"))
    text = PolicySet.objects.get().draft
    assert "# Keep this." in text and publishing.lint(text, "base").problems == []
    assert [rule["id"] for rule in editing.data_of(text)["rules"]][1:] == ["block-tickets-by-host"]
    assert Release.objects.count() == 1

    form = Form(client, f"/tools/{second.pk}/block/", "Draft the rule")
    assert "already a set named base" in text_of(form.send(name="base"))
    form.send(by="name")
    [rule] = editing.data_of(PolicySet.objects.get(name="blocked-mcp-servers").draft)["rules"]
    assert rule["mcp"] == {"servers": ["wiki"]}


@pytest.mark.django_db
def test_the_api_drafts_under_a_free_id_and_names_what_it_refuses(api, actor):
    def block(which, **body):
        pk = Tool.objects.get(identity=which).pk
        return api("author").post(f"/api/v1/tools/{pk}/block/", {"set": "own"} | body).json()

    identities = ("a.example.com", "b.example.com", "node")
    Speaker().has(*(tool(identity=it) for it in identities), tool(kind="skill", identity=""))
    assert "no set named own" in block("node")["detail"]
    assert "Only an MCP server" in block("", new=True)["detail"]
    assert "Use name" in block("node", new=True, by=["launch"])["detail"]
    assert block("a.example.com", new=True)["rules"] == ["block-tickets-by-host"]
    made = block("b.example.com")
    assert made["rules"] == ["block-tickets-by-host-2"]
    drafts.save(actor("author"), PolicySet.objects.get(), "rules: [", made["revision"])
    assert "Mend the YAML first" in block("node")["detail"]
