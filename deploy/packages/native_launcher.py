"""Cross-compiles launcher.c for a target, with the C compiler of the ziglang package."""

import os
from importlib.util import find_spec
from pathlib import Path

from deploy.packages.targets import Target
from deploy.packages.tools import CHECKOUT, SOURCES, BuildError, run

SOURCE = SOURCES / "launcher.c"
WARNINGS = ("-std=c11", "-Wall", "-Wextra", "-Wconversion", "-Werror")
_HARDENING = ("-fstack-protector-strong", "-fPIE", "-pie")
# On Linux it is static: it starts in half the time, and no variable can load code into it.
_SYSTEMS = {"linux": ("linux-musl", "-static"), "macos": ("macos.13.0",)}
_LICENCES = {"linux": ("LICENSE", "lib/libc/musl/COPYRIGHT"), "macos": ("LICENSE",)}


def build(target: Target, out: Path) -> None:
    system, *linking = _SYSTEMS[target.system]
    processor = target.architecture.replace("arm64", "aarch64")
    options = ("-Os", "-s", *WARNINGS, *_HARDENING, *linking, f"--target={processor}-{system}")
    env = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(CHECKOUT / "build/cache/zig")}
    run(_zig_folder() / "zig", "cc", *options, SOURCE, "-o", out, env=env)


def licences(system: str) -> list[str]:
    """The licence texts of what the compiler links into the launcher."""
    files = _LICENCES.get(system, ())
    return [
        f"--- ziglang/{it}\n\n{(_zig_folder() / it).read_text(encoding='utf-8')}" for it in files
    ]


def _zig_folder() -> Path:
    package = find_spec("ziglang")
    if not (package and package.origin):
        raise BuildError("ziglang is missing. Install it: pip install -c constraints.txt ziglang")
    return Path(package.origin).parent
