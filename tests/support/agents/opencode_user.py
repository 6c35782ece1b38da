"""Starts OpenCode's server, and sends it prompts as its full-screen and desktop interfaces do.

One start serves them all, since a start costs far more than a prompt.
"""

import json
import subprocess
import sys
import time
import urllib.error
import urllib.request

SECONDS = 120


def main(program, prompts):
    server = subprocess.Popen([program, "serve", "--port", "8098"], stdout=subprocess.PIPE)
    try:
        while b"listening" not in (line := server.stdout.readline()):
            assert line, "OpenCode did not start"
        for prompt in json.loads(prompts):
            converse(prompt)
        request("/global/dispose", {})
    finally:
        server.kill()


def converse(prompt):
    """Send the prompt in a new session, and wait for so many more turns as its `follow_ups`."""
    turns = 1 + prompt.pop("follow_ups", 0)
    session = f"/session/{request('/session', {'title': 'Test'})['id']}"
    try:
        request(f"{session}/message", prompt)
    except urllib.error.HTTPError:
        print("The prompt was refused.")
        return
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        if sum(it["info"].get("finish") == "stop" for it in request(f"{session}/message")) >= turns:
            return
        time.sleep(0.2)


def request(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    sent = urllib.request.Request(
        f"http://127.0.0.1:8098{path}", data, {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(sent, timeout=SECONDS) as response:
        return json.load(response)


if __name__ == "__main__":
    main(*sys.argv[1:])
