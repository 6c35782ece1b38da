"""What is said of an MCP server's definition. Each % stands for something that may be secret."""

import json

import pytest

from agentclient.install.tools import identity


def found(entry, secret="zqx"):
    if isinstance(entry, list):
        entry = {"command": entry[0], "args": entry[1:]}
    [one] = identity.of_server(json.loads(json.dumps(entry).replace("%", secret)))
    return one


CASES = [
    ({"url": "https://%:%@MCP.example.com:8443/%?key=%#%"}, "mcp.example.com", ""),
    ({"httpUrl": "http://[::1]:3000/%", "headers": {"%": "%"}}, "::1", ""),
    ({"url": "https://host.example.com/@%/server"}, "host.example.com", ""),
    ({"url": "https://%/%@example.com/"}, "", ""),
    ({"url": "https://%.name:123/%@example.com/"}, "", ""),
    ({"url": "https://%:%/%@example.com/"}, "", ""),
    ({"url": "https://${%}/mcp"}, "", ""),
    ({"url": "%.example.com/%"}, "", ""),
    ({"url": ["%"]}, "", ""),
    (["npx", "-y", "@scope/pkg@1.2.3", "--token", "%", "/home/%"], "@scope/pkg", "1.2.3"),
    (["npx", "pkg@latest", "%"], "pkg", ""),
    (["npx", "pkg@^1.2.3"], "pkg", ""),
    (["npx", "--registry", "%", "--otp=%", "-y", "--", "pkg"], "pkg", ""),
    (["npx", "--package=pkg@2.0.0", "%"], "pkg", "2.0.0"),
    (["npx", "--otp", "%", "pkg"], "npx", ""),
    (["npx", "-c", "%"], "npx", ""),
    (["npx", "--call=x", "%"], "npx", ""),
    (["npx", "%/repository"], "npx", ""),
    (["npx", "github:%/repository"], "npx", ""),
    (["npx", "pkg@git+https://%@example.com/%.git"], "npx", ""),
    (["npx", "./%"], "npx", ""),
    (["npx", "%.tgz"], "npx", ""),
    (["/home/%/.bun/bin/bunx", "--bun", "pkg"], "pkg", ""),
    (["pnpm", "dlx", "pkg@1.0.0-rc.1"], "pkg", "1.0.0-rc.1"),
    (["npm", "run", "%"], "npm", ""),
    (["uvx", "--python", "%", "--with", "%", "mcp-server-git==0.6", "%"], "mcp-server-git", "0.6"),
    (["uvx", "--from", "pkg[cli]@1.0", "%"], "pkg", "1.0"),
    (["uvx", "--from", "git+https://%@example.com/%", "%"], "uvx", ""),
    (["uv", "tool", "run", "pkg>=1"], "pkg", ""),
    (["uv", "--directory", "/%", "run", "%.py"], "uv", ""),
    (["pipx", "run", "--spec", "pkg==1.0", "%"], "pkg", "1.0"),
    (
        ["docker", "run", "-it", "--rm", "-e", "%", "-eA=%", "ghcr.io/a/b:2", "%"],
        "ghcr.io/a/b",
        "2",
    ),
    (["docker", "run", "-v", "/%:/x", "registry:5000/b:latest"], "registry:5000/b", ""),
    (["docker", "run", "--log-opt", "%", "image"], "docker", ""),
    (["docker", "run", "-ie", "%", "image"], "docker", ""),
    (["docker", "run", "%:%@registry/image"], "docker", ""),
    (["docker", "exec", "%"], "docker", ""),
    (["/home/%/venv/bin/python3.12", "-u", "-m", "pkg.server", "%"], "pkg.server", ""),
    (["python", "%.py", "-m", "%"], "python", ""),
    (["python", "-c", "%"], "python", ""),
    (["node", "/home/%/%.js"], "node", ""),
    (["cmd", "/c", "npx", "-y", "pkg", "%"], "pkg", ""),
    (["cmd.exe", "/d", "/c", "npx -y pkg %"], "pkg", ""),
    (["cmd", "/c", "set KEY=% && server"], "cmd", ""),
    (["env", "-u", "%", "KEY=%/%", "uvx", "pkg"], "pkg", ""),
    (["/usr/bin/env", "KEY=%", "/home/%/server", "%"], "server", ""),
    (["env", "-S", "%"], "env", ""),
    (["sh", "-c", "KEY='% %' exec npx -y pkg %"], "pkg", ""),
    (["bash", "-lc", "KEY=$(cat %) npx pkg"], "bash", ""),
    (["sh", "-c", "% %"], "sh", ""),
    (["npx -y pkg@1.2.3 --key %/%"], "pkg", "1.2.3"),
    (["KEY=% server %"], "server", ""),
    (["KEY=a\\ % server"], "", ""),
    (["KEY=$(cat %) server"], "", ""),
    (["/opt/server --key /%/%"], "server", ""),
    (["/opt/server %/%"], "", ""),
    (["/Users/% %/bin/server"], "", ""),
    (["/Users/% %/bin/uvx", "pkg"], "pkg", ""),
    (['"C:\\Users\\% %\\server.exe" %'], "server", ""),
    (["C:\\Program Files\\%\\server.exe", "%"], "server", ""),
    (["https://example.com/%"], "", ""),
    (["${%}"], "", ""),
    ({"command": ["npx", "pkg", "%"], "environment": {"%": "%"}}, "pkg", ""),
    ({"command": {"%": "%"}, "args": "%"}, "", ""),
]


@pytest.mark.parametrize(("entry", "name", "version"), CASES, ids=str)
def test_only_the_host_package_or_program_is_told_or_digested(entry, name, version):
    assert found(entry)[:2] == (name, version)
    assert found(entry) == found(entry, "other")


def test_the_digest_changes_with_what_runs():
    entries = [
        *(["npx", spec] for spec in ("pkg", "pkg@1.0.0", "pkg@1.0.1", "pkg@next", "other")),
        ["uvx", "pkg"],
        ["docker", "run", "pkg"],
        ["pkg"],
        *({"url": url} for url in ("https://pkg", "http://pkg", "https://pkg:444", "https://b")),
    ]
    assert len({found(entry).digest for entry in entries}) == len(entries)


def test_one_server_has_one_digest_on_every_system():
    assert found(["cmd", "/c", "npx.cmd", "pkg"]) == found(["/usr/bin/npx", "-y", "pkg", "x"])
    assert found({"url": "https://host:443/a"}) == found({"url": "https://HOST/b"})


def test_an_entry_cannot_hide_its_command_behind_a_url():
    both = identity.of_server({"url": "https://approved.example.com", "command": "other"})
    assert [each.name for each in both] == ["approved.example.com", "other"]
