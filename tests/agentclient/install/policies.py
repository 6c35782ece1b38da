"""Compiled policies with hooks, made without a server."""

from tests.support import policy as compiled
from tests.support.policy import policy

__all__ = ["EVERY_LAYER", "SHOP", "policy", "release", "script", "verbatim"]


def release(name, layer, hooks=None, **fields):
    hooks = hooks or {"stop": [verbatim(f"{name}/say", f"echo {name}")]}
    return compiled.release(name=name, layer=layer, hooks=hooks, **fields)


def verbatim(hook_id, command, os=(), **options):
    return {
        "id": hook_id,
        "kind": "verbatim",
        "os": list(os),
        "options": {"command": command, **options},
    }


def script(hook_id, name, **options):
    return {"id": hook_id, "kind": "script", "os": [], "options": options, "script": name}


SHOP = ["git.example.com/acme/*"]
EVERY_LAYER = [
    release("company", "enterprise"),
    release("team", "team"),
    release("shop", "project", repos=SHOP),
    release("personal", "user"),
]
