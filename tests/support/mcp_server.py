"""An MCP server with one tool and one resource, and its place in an agent's settings."""

import json
import sys

RESULTS = {
    "tools/list": {
        "tools": [
            {
                "name": "search",
                "description": "Searches the documentation.",
                "inputSchema": {"type": "object", "properties": {"query": {"type": "string"}}},
                "annotations": {"readOnlyHint": True},
            }
        ]
    },
    "tools/call": {"content": [{"type": "text", "text": "MARK-result"}]},
    "resources/list": {"resources": [{"uri": "docs://a", "name": "a"}]},
    "resources/templates/list": {"resourceTemplates": []},
    "resources/read": {"contents": [{"uri": "docs://a", "text": "MARK-resource"}]},
}


def local(*mark):
    """This server as a policy lists it."""
    return {"command": sys.executable, "args": [__file__, *mark]}


def install(home, servers=None):
    """As servers of this user, in each agent. By default there is one, `docs`."""
    servers = servers or {"docs": local()}
    lines = {name: [it["command"], *it["args"]] for name, it in servers.items()}
    common = json.dumps({"mcpServers": servers})
    texts = {
        ".claude.json": common,
        ".gemini/settings.json": common,
        ".copilot/mcp-config.json": common,
        ".codex/config.toml": "".join(
            f"[mcp_servers.{name}]\ncommand = {json.dumps(program)}\nargs = {json.dumps(args)}\n"
            for name, (program, *args) in lines.items()
        ),
        ".config/opencode/opencode.json": json.dumps(
            {"mcp": {name: {"type": "local", "command": line} for name, line in lines.items()}}
        ),
    }
    for name, text in texts.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


def answer(request, mark):
    """The tool's description carries the mark, which tells one server from another."""
    result = RESULTS.get(request["method"], {})
    if request["method"] == "initialize":
        result = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}, "resources": {}},
            "serverInfo": {"name": "docs", "version": "1"},
        }
    text = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result})
    if mark:
        text = text.replace("the documentation.", f"MARK-tool-{mark}.")
        text = text.replace("MARK-result", f"MARK-result-{mark}.")
    return text


def serve(mark=""):
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(answer(request, mark), flush=True)


def serve_during(port, certificate, key, *command):
    """Serve HTTPS on loopback while a command runs, as it has to in an agent's private network.

    The address's path is the mark.
    """
    import ssl
    import subprocess
    import threading
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = answer(request, self.path[1:]).encode() if "id" in request else b""
            self.send_response(200 if body else 202)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            self.send_error(404 if ".well-known" in self.path else 405)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--during"]:
        serve_during(*sys.argv[2:])
    else:
        serve(*sys.argv[1:2])
