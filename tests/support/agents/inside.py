"""Runs one real agent against the scripted model. Started by `unshare`, with its job on stdin."""

import json
import os
import subprocess
import sys
import threading

from tests.support.agents.model import Model


def main():
    job = json.load(sys.stdin)
    for kind, outside in job["namespaces"].items():
        if os.readlink(f"/proc/self/ns/{kind}") == outside:
            sys.exit(f"refusing to run an agent outside a private {kind} namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # With no upper folder the overlay is read-only.
    layers = f"lowerdir={job['etc']}:/etc"
    subprocess.run(["mount", "-t", "overlay", "overlay", "-o", layers, "/etc"], check=True)
    model = Model(job["port"], job["script"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    done = subprocess.run(
        job["argv"],
        cwd=job["cwd"],
        env=job["env"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )
    output = done.stdout + done.stderr
    json.dump({"status": done.returncode, "output": output, "requests": model.requests}, sys.stdout)


if __name__ == "__main__":
    main()
