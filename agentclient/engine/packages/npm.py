"""The packages that npm, pnpm, Yarn, Bun, Deno and Corepack are asked for."""

from __future__ import annotations

from agentclient.engine.kinds.package import NPM_EXEC, NPM_INIT, NPM_INSTALL
from agentclient.engine.packages import names
from agentclient.engine.packages.arguments import Arguments
from agentclient.engine.packages.package import Package
from agentclient.engine.place import Unknowable
from agentclient.shell import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from agentclient.engine.place import Place
    from agentclient.shell.commands import Command

_SHARED = (
    "--registry --prefix --cache --tag --loglevel --cpu --os --libc --omit --proxy --https-proxy "
    "--ca --cafile --otp --network-concurrency --package --userconfig --save-prefix "
)
_VALUED = {
    "npm": _SHARED + "-C -w --workspace -c --call --include --only --also --install-strategy "
    "--before --globalconfig --location -L --scope --script-shell --node-options --noproxy --cert "
    "--key --audit-level --depth --maxsockets --fetch-retries --fetch-timeout --fetch-retry-factor "
    "--fetch-retry-mintimeout --fetch-retry-maxtimeout --lockfile-version --logs-dir --logs-max "
    "--user-agent --umask --git --auth-type --access --local-address --replace-registry-host "
    "--cache-min --cache-max --min-release-age --reg --shell --python --target --arch --platform "
    "--target_arch --target_platform --msvs_version --init-author-name --init-author-email "
    "--init-author-url --init-license --init-module --init-version --init-type --allow-git "
    "--allow-directory --allow-file --allow-remote --allow-scripts --min-release-age-exclude "
    "--node-gyp",
    "pnpm": _SHARED + "-C --dir -F --filter --filter-prod --reporter --store-dir --modules-dir "
    "--virtual-store-dir --lockfile-dir --global-dir --global-bin-dir --child-concurrency --depth "
    "--package-import-method --allow-build --save-catalog-name --node-linker --hoist-pattern "
    "--public-hoist-pattern --workspace-concurrency --test-pattern --resolution-mode",
    "yarn": _SHARED + "--cwd -p --mode --cache-folder --modules-folder --global-folder --mutex "
    "--link-folder --preferred-cache-folder --network-timeout --use-yarnrc --scope -S --pattern "
    "--from --include --exclude -j --jobs",
    "bun": _SHARED + "--cwd -c --config -F --filter --backend --cache-dir --linker "
    "--concurrent-scripts --minimum-release-age --env-file",
    "deno": "-c --config --import-map --cert --location --seed -n --name --root -L --log-level "
    "--ext --preload --conditions -o --output --target",
}  # fmt: skip
# Each manager's subcommands that install, that run a package once, and that run its `create-*`.
_VERBS = {
    "npm": (NPM_INSTALL, NPM_EXEC, NPM_INIT),
    "pnpm": ("add install i update up upgrade", "dlx", "create"),
    "yarn": ("add up upgrade", "dlx", "create"),
    "bun": ("add a install i update", "x", "create c"),
}
_RUNNERS = {"npx": "npm", "pnpx": "pnpm", "pnx": "pnpm", "bunx": "bun"}
_IN_THE_PROJECT = ("link:", "workspace:", "portal:", "patch:")
_ARCHIVES = (".tgz", ".tar.gz", ".tar")
_MAX_FOLDERS = 64


def packages(program: str, command: Command, place: Place) -> Iterator[Package]:
    args = command.args
    program = "yarn" if program == "yarnpkg" else program
    if program == "corepack":
        yield from _corepack(args)
    elif program == "deno":
        yield from _deno(args)
    elif program in _RUNNERS:
        line = Arguments(args, _VALUED[_RUNNERS[program]] + " -p", 1)
        yield from _run(_RUNNERS[program], line, line.words, command, place)
    elif program in _VERBS:
        yield from _manager(program, args, command, place)


def _manager(program: str, args: list[str], command: Command, place: Place) -> Iterator[Package]:
    valued = _VALUED[program]
    installs, runs, creates = (verbs.split() for verbs in _VERBS[program])
    line = Arguments(args, valued)
    start = _words_before_verb(program, line.words)
    verb = "".join(line.words[start : start + 1])
    if verb in installs:
        if not line.only_reports():
            yield from _read(line.words[start + 1 :])
    elif verb in runs:
        # npm takes its own flags from anywhere before `--`; the others stop at the program.
        line = Arguments(args, valued + " -p", None if program == "npm" else start + 2)
        yield from _run(program, line, line.words[start + 1 : start + 2], command, place)
    elif verb in creates:
        line = Arguments(args, valued, start + 2)
        if not line.asks_for_help:
            yield from _read(map(_initializer, line.words[start + 1 :]))


def _words_before_verb(program: str, words: list[str]) -> int:
    """How many words only say where the subcommand applies, as in `yarn workspace web add`."""
    first = "".join(words[:1])
    if program == "yarn":
        return {"global": 1, "workspace": 2, "workspaces": 2}.get(first, 0)
    return int(program == "pnpm" and first in ("recursive", "multi", "m"))


def _run(
    manager: str, line: Arguments, program: list[str], command: Command, place: Place
) -> Iterator[Package]:
    """The packages of a one-off run: those of `--package`, or else the program's own."""
    if line.asks_for_help:
        return
    for spec in line.values("-p", "--package") or program:
        for package in _read([spec]):
            # `dlx` always fetches. npx and bunx first look in the project.
            package.is_installed = manager in ("npm", "bun") and (
                line.has("--no-install", "--no")
                or (spec == package.name and _is_in_project(spec, command, place))
            )
            yield package


def _is_in_project(name: str, command: Command, place: Place) -> bool:
    folder = command.cwd if command.site == "local" else ""
    for _ in range(min(folder.count("/"), _MAX_FOLDERS)):
        signs = (f"{folder}/node_modules/{it}" for it in (f".bin/{name}", f"{name}/package.json"))
        try:
            if any(map(place.exists, signs)):
                return True
        except Unknowable:
            return not place.doubt_matches
        folder = folder.rpartition("/")[0]
    return False


def _initializer(spec: str) -> str:
    """What `npm init NAME` runs: `create-NAME`, `@scope/create` or `@scope/create-NAME`."""
    if names.is_path(spec) or names.is_address(spec) or ("/" in spec and spec[0] != "@"):
        return spec
    name, version = _split(spec)
    scope, slash, short = name.rpartition("/")
    name = f"{name}/create" if short.startswith("@") else f"{scope}{slash}create-{short}"
    return f"{name}@{version}"


def _corepack(args: list[str]) -> Iterator[Package]:
    """The package managers that Corepack fetches. One that it starts is a command of its own."""
    line = Arguments(args, "-o --output")
    if line.verb in ("use", "install", "prepare", "pack"):
        return _read([] if line.asks_for_help else line.words[1:])
    return _read([line.verb] if "@" in line.verb else [])


def _deno(args: list[str]) -> Iterator[Package]:
    """Deno's packages from npm. Those from JSR and from URLs are in none of the ecosystems."""
    line = Arguments(args, _VALUED["deno"])
    if line.verb in ("add", "install", "i", "update") and not line.has("-g", "--global"):
        specs = [] if line.only_reports("--jsr", "-e", "--entrypoint") else line.words[1:]
        yield from _read(it for it in specs if it.startswith("npm:") or not names.is_address(it))
        return
    takes_package = line.verb in ("run", "x", "install", "i", "serve", "compile", "init", "create")
    line = Arguments(args, _VALUED["deno"], 1 + takes_package)
    spec = "".join(line.words[int(takes_package) :])
    is_npm = spec.startswith("npm:") or line.has("--npm")
    if spec and not line.asks_for_help and (is_npm or (line.verb == "x" and ":" not in spec)):
        parts = spec.removeprefix("npm:").split("/")  # A path within the package may follow.
        spec = "/".join(parts[: 1 + parts[0].startswith("@")])
        yield from _read([_initializer(spec) if line.verb in ("init", "create") else spec])


def _split(spec: str) -> tuple[str, str]:
    """What stands before and after the `@` that does not start a scope."""
    name, _, rest = spec[1:].partition("@")
    return spec[:1] + name, rest


def _read(specs: Iterable[str]) -> Iterator[Package]:
    for spec in specs:
        name, wanted = _split(spec)
        is_name = ":" not in name and ("/" not in name or name.startswith("@"))
        if not is_name or names.is_path(name) or (name == "git" and ":" in wanted[4:]):
            name, wanted = "", spec
        elif not wanted and name.endswith(_ARCHIVES) and not name.startswith("@"):
            continue
        if wanted.startswith("npm:"):
            real, version = _split(wanted[4:])
            is_range = name and not version and real[:1] in "^~<>=*" + "0123456789" and "." in real
            name, wanted = (name, real) if is_range else (real, version)  # Yarn's `x@npm:1.2.3`
        if _is_local(wanted):
            continue
        if names.is_address(wanted) and not wanted.startswith("catalog:"):
            yield Package("npm", name, source=wanted)
        elif "/" in wanted:
            yield Package("npm", name, source=f"github:{wanted}")
        else:
            yield Package("npm", name, wanted)


def _is_local(wanted: str) -> bool:
    """Whether it is a path. One slash alone, as in `owner/repo`, is short for GitHub."""
    if names.is_path(wanted) or wanted.startswith(_IN_THE_PROJECT):
        return True
    if names.is_address(wanted) or wanted.startswith(UNKNOWN):
        return False
    path = wanted.partition("#")[0]
    return path.count("/") > 1 or "\\" in path or path.endswith(("/", *_ARCHIVES))
