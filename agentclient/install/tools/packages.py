"""Finds the package that a runner such as npx, uvx or docker is told to start.

An option's value may be a secret. So the search gives up at an option that is not known here, and
at a word that is not plainly a package's name.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Package(NamedTuple):
    source: str  # npm, pypi, image or module
    name: str
    wanted: str = ""  # a version, a range or a tag

    @property
    def version(self) -> str:
        """The version that it is pinned to, if any."""
        if self.source == "image":
            return "" if self.wanted == "latest" else self.wanted
        pattern = r"\d+\.\d+\.\d+[\w.+-]*" if self.source == "npm" else r"\d[\w.+!]*"
        return self.wanted if re.fullmatch(pattern, self.wanted) else ""


class _Runner(NamedTuple):
    """Its options, each list with spaces between them."""

    source: str
    flags: str
    valued: str = ""
    naming: str = ""  # whose value is the package


_NPM = _Runner(
    "npm",
    "-y --yes --no -q --quiet -s --silent --no-install --prefer-online --prefer-offline --offline "
    "--ignore-scripts --ignore-existing --no-audit --no-fund --bun --verbose",
    "--registry --cache --prefix --userconfig --loglevel --node-options -w --workspace",
    "-p --package",
)
_UVX = _Runner(
    "pypi",
    "-q --quiet -v --verbose -n --no-cache --isolated --offline --refresh --native-tls -U "
    "--upgrade --reinstall --no-progress --no-config --no-env-file",
    "-p --python -w --with --with-editable --with-requirements -i --index --index-url "
    "--default-index --extra-index-url -f --find-links --env-file --directory --project "
    "--cache-dir --config-file --prerelease --refresh-package -c --constraints",
    "--from",
)
_PIPX = _Runner(
    "pypi", "-q --quiet -v --verbose --no-cache", "--python -i --index-url --pip-args", "--spec"
)
_DOCKER = _Runner(
    "image",
    "-i -t -d -q -P --rm --init --interactive --tty --detach --quiet --privileged --read-only",
    "-e --env --env-file -v --volume --mount --name --network --net -p --publish -w --workdir -u "
    "--user --entrypoint --platform --pull -l --label --add-host --cap-add --cap-drop -m --memory "
    "--cpus --security-opt -h --hostname --dns --tmpfs --device --gpus --shm-size --userns",
)
_PYTHON = _Runner("module", "-u -I -E -s -S -B -O -P -q", "-X -W", "-m")
_RUNNERS = {
    **dict.fromkeys(("npx", "pnpx", "bunx", "bun x", "npm exec", "npm x"), _NPM),
    **dict.fromkeys(("pnpm dlx", "yarn dlx"), _NPM),
    **dict.fromkeys(("uvx", "uv tool run"), _UVX),
    "pipx run": _PIPX,
    **dict.fromkeys(("docker run", "docker container run", "podman run", "nerdctl run"), _DOCKER),
    **dict.fromkeys(("python", "py"), _PYTHON),
}
PROGRAMS = frozenset(words.split()[0] for words in _RUNNERS)

_TAG = r"latest|next|beta|alpha|canary"
_SPECS = {
    "npm": rf"((?:@[a-z\d][a-z\d._-]*/)?[a-z\d][a-z\d._-]*)(?:@([\^~>=<v]*\d[\w.+*-]*|{_TAG}))?",
    "pypi": r"([A-Za-z\d][\w.-]*)(?:\[[\w,-]+\])?"
    r"(?:(?:==|@|(?=[<>~]))([<>~=]*\d[\w.+!*,<>=]*|latest))?",
    "image": r"((?:[a-z\d.-]+(?::\d+)?/)?[a-z\d][a-z\d._/-]*)"
    r"(?::(\w[\w.-]*))?(?:@(sha256:[\da-f]{64}))?",
    "module": r"([A-Za-z_][\w.]*)()",
}
_FILE = re.compile(r".*\.(?:tgz|tar|gz|zip|whl|git|py|[cm]?[jt]s)")
_MAX_SPEC = 200


def started_by(program: str, arguments: Sequence[str]) -> Package | None:
    """The package, if the program is a runner and there is no doubt. `program` is a base name."""
    for count in range(3):
        if runner := _RUNNERS.get(" ".join([family(program), *arguments[:count]])):
            return parse(runner.source, _spec(runner, arguments[count:]))
    return None


def family(program: str) -> str:
    """The program's name without what differs between laptops, as in python3.12."""
    return re.sub(r"^python[\d.]*w?$", "python", program.lower())


def parse(source: str, spec: str) -> Package | None:
    """A package from how it is asked for. None for a path, a URL or a git address."""
    found = len(spec) <= _MAX_SPEC and re.fullmatch(_SPECS[source], spec, re.ASCII)
    if not found or (source in ("npm", "pypi") and _FILE.fullmatch(found[1])):
        return None
    name, *wanted = filter(None, found.groups())
    return Package(source, name, wanted[-1] if wanted else "")


def _spec(runner: _Runner, arguments: Sequence[str]) -> str:
    flags, valued, naming = runner.flags.split(), runner.valued.split(), runner.naming.split()
    words = iter(arguments)
    for word in words:
        option, joined, value = word.partition("=")
        if word == "--" or not word.startswith("-"):
            # Python takes a script there.
            return "" if runner is _PYTHON else next(words, "") if word == "--" else word
        if option in naming:
            return value if joined else next(words, "")
        if word in valued:
            next(words, "")
        elif runner is _PYTHON and re.fullmatch(r"-3[\d.]*", word):
            continue
        elif not (word in flags or all(f"-{letter}" in flags for letter in word[1:] or "?")):
            is_whole = word.startswith("--") and joined and option != "--call"
            if not (is_whole or word[:2] in valued):
                return ""
    return ""
