"""How each kind of rule is written: one module here for each kind that the client's engine has."""

from importlib import import_module

from agentclient.engine import kinds as engine_kinds
from policyhub.authoring.kinds.spec import KindSpec

KINDS: dict[str, KindSpec] = {
    name: import_module(f"{__name__}.{name}").KIND for name in engine_kinds.names()
}
