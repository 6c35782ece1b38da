"""Each agent's files, in the shapes that the agents write, with a secret wherever one can be."""

import json


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def skill(folder, text="Write the notes."):
    return put(folder / "SKILL.md", f"---\nname: {folder.name}\n---\n{text}\n").parent


def local_server(secret):
    args = ["-y", "@acme/files@1.2.3", "--token", secret, f"/home/{secret}"]
    return {"command": f"/{secret}/npx", "args": args, "env": {secret: secret}, "cwd": f"/{secret}"}


def remote_server(secret):
    url = f"https://{secret}:{secret}@mcp.example.com/{secret}?key={secret}"
    return {"url": url, "headers": {secret: secret}}


def plugin(folder, manifest, secret):
    inline = {"inline": remote_server(secret)}
    put(folder / manifest, {"name": "helper", "version": "1.2.0", "mcpServers": inline})
    put(folder / ".mcp.json", {"brought": local_server(secret)})
    put(folder / ".env", f"KEY={secret}")
    skill(folder / "skills" / "tip")
    return folder


def plant(agent, home, workspace, secret):
    """Give the agent the servers `my-files` and `tickets`, a skill, a plugin and a version."""
    package, skills = _PLANTERS[agent](home, workspace, secret)
    notes = skill(home / skills / "notes")
    put(notes / ".env", secret)
    put(notes / "credentials.json", secret)
    put(notes / "config.json", {"apiKey": secret, "env": {secret: secret}})
    put(notes / ".git" / "config", secret)
    put(home / package / "package.json", {"version": "3.4.5", "_where": secret})


def _nvm(package):
    return f".nvm/versions/node/v22.1.0/lib/node_modules/{package}"


def _json_servers(own, project, secret):
    put(own, {"mcpServers": {"my-files": local_server(secret)}})
    put(project, {"mcpServers": {"tickets": remote_server(secret)}})


def _cursor(home, workspace, secret):
    _json_servers(home / ".cursor/mcp.json", workspace / ".cursor/mcp.json", secret)
    plugin(home / ".cursor/plugins/cache/acme/helper/0a1b2c3", ".cursor-plugin/plugin.json", secret)
    return "AppData/Local/Programs/cursor/resources/app", ".cursor/skills"


def _claude(home, workspace, secret):
    projects = {f"/{secret}": {"mcpServers": {"my-files": local_server(secret)}}}
    put(home / ".claude.json", {"primaryApiKey": secret, "projects": projects})
    put(workspace / ".mcp.json", {"mcpServers": {"tickets": remote_server(secret)}})
    folder = plugin(home / ".claude/plugins/cache" / secret, ".claude-plugin/plugin.json", secret)
    put(folder / ".in_use" / "4242", secret)
    installs = [{"scope": "user", "installPath": str(folder), "version": "1.2.0"}]
    put(home / ".claude/plugins/installed_plugins.json", {"plugins": {"helper@acme": installs}})
    put(home / ".claude/settings.json", {"enabledPlugins": {"helper@acme": True, "gone@a": False}})
    return _nvm("@anthropic-ai/claude-code"), ".claude/skills"


def _codex(home, workspace, secret):
    def toml(name, server):
        fields = (f"{key} = {json.dumps(it).replace(': ', ' = ')}" for key, it in server.items())
        return "\n".join([f"[mcp_servers.{name}]", *fields, '[plugins."helper@acme"]'])

    put(home / ".codex/config.toml", toml("my-files", local_server(secret)))
    put(workspace / ".codex/config.toml", toml("tickets", remote_server(secret)))
    plugin(home / ".codex/plugins/cache/acme/helper/1.2.0", ".codex-plugin/plugin.json", secret)
    return ".bun/install/global/node_modules/@openai/codex", ".codex/skills"


def _gemini(home, workspace, secret):
    _json_servers(home / ".gemini/settings.json", workspace / ".gemini/settings.json", secret)
    link = {"type": "link", "source": str(plugin(home / secret, "gemini-extension.json", secret))}
    put(home / ".gemini/extensions/helper/.gemini-extension-install.json", link)
    put(home / ".gemini/extensions/extension-enablement.json", {secret: {}})
    package = "@google/gemini-cli"
    return f".volta/tools/image/packages/{package}/lib/node_modules/{package}", ".gemini/skills"


def _copilot(home, workspace, secret):
    _json_servers(home / ".copilot/mcp-config.json", workspace / ".github/mcp.json", secret)
    market = home / f"{secret}-market"
    plugin(market / "plugins/helper", "plugin.json", secret)
    listed = [{"name": "helper", "source": "./plugins/helper"}]
    put(market / ".claude-plugin/marketplace.json", {"plugins": listed})
    markets = {"acme": {"source": {"source": "directory", "path": str(market)}}}
    settings = {"enabledPlugins": {"helper@acme": True}, "extraKnownMarketplaces": markets}
    put(home / ".copilot/settings.json", settings)
    return _nvm("@github/copilot"), ".copilot/skills"


def _opencode(home, workspace, secret):
    local = local_server(secret)
    server = {"command": [local["command"], *local["args"]], "environment": local["env"]}
    folder = plugin(home / f"{secret}-plugin", "plugin.json", secret)
    put(folder / "package.json", {"name": "helper"})
    own = {"mcp": {"my-files": server}, "plugin": [[folder.as_uri(), {secret: secret}]]}
    put(home / ".config/opencode/opencode.jsonc", f"// {secret}\n{json.dumps(own)[:-1]},}}")
    put(workspace / "opencode.json", {"mcp": {"servers": {"tickets": remote_server(secret)}}})
    return _nvm("opencode-ai"), ".config/opencode/skills"


_PLANTERS = {
    "cursor": _cursor,
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
    "opencode": _opencode,
}
