"""Which repositories a set's rules reach, through the gate. Commands are judged and never run."""

import errno
import os
import time

import pytest

from agentclient.engine import git_config, globs, scope
from tests.support.policy import ScratchDevice, release, repository, rule

SHOP = "git@git.example.com:acme/shop.git"
OURS = ["git.example.com/acme/**"]
REWRITE = '[url "git@git.example.com:acme/"]\n\tinsteadOf = https://go.example.net/\n'


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path)


def applies(device, command="tool", exemptions=(), **selectors):
    device.enforce(release(rule("shell", program="tool"), **selectors), exemptions=exemptions)
    answer = device.shell(command)
    assert "could not" not in answer.get("user_message", "")
    return answer["permission"] == "deny"


def exempt(repo):
    return [{"id": "1", "rule": "base/rule", "repo": repo, "expires": int(time.time()) + 600}]


def test_a_remote_that_a_conditional_include_rewrites_is_known(device):
    repository(device.workspace, origin="https://go.example.net/shop")
    (device.home / "work.inc").write_text(REWRITE)
    assert not applies(device, repos=OURS)
    (device.home / ".gitconfig").write_text('[includeIf "gitdir:~/shop/"]\n\tpath = work.inc\n')
    assert applies(device, repos=OURS)
    assert not applies(device, except_repos=OURS)


@pytest.mark.parametrize(
    ("system", "file"),
    [
        ("linux", "/etc/gitconfig"),
        ("macos", "/opt/homebrew/etc/gitconfig"),
        ("windows", r"C:\Program Files\Git\etc\gitconfig"),
    ],
)
def test_each_system_has_its_own_file(tmp_path, system, file):
    device = ScratchDevice(tmp_path, system)
    repository(device.workspace, origin="https://go.example.net/shop")
    assert not applies(device, repos=OURS)
    os.makedirs(os.path.dirname(device.machine.local(file)))
    with open(device.machine.local(file), "w") as out:
        out.write(REWRITE)
    assert applies(device, repos=OURS)


@pytest.mark.parametrize(
    "config",
    [
        f'url = {SHOP}\n[url "https://mirror.example.net/"]\ninsteadOf = git@git.example.com:\n',
        f"url = https://mirror.example.net/shop\npushurl = {SHOP}\n",
        "url = https://go.example.net/shop\n" + REWRITE.replace("insteadOf", "pushInsteadOf"),
    ],
    ids=["as written", "pushurl", "pushInsteadOf"],
)
def test_any_form_of_a_remote_brings_rules_but_only_the_fetched_one_lifts_them(device, config):
    repository(device.workspace, '[remote "origin"]\n' + config)
    assert applies(device, repos=OURS)
    assert applies(device, except_repos=OURS)
    assert applies(device, exemptions=exempt(OURS[0]))


@pytest.mark.parametrize(
    ("remote", "taken"),
    [
        ("git@github-work:acme/shop.git", True),
        ("ssh://git@github.com-work/acme/shop", True),
        ("work:shop", True),
        ("git@github-home:me/blog.git", False),
        ("git@nas:blog.git", False),
        ("https://intranet/acme/shop", False),
        ("git@git.example.net:acme/shop.git", False),
        ("/srv/acme/shop.git", False),
    ],
)
def test_an_alias_that_is_defined_out_of_sight_could_be_any_host(device, remote, taken):
    repository(device.workspace, origin=remote)
    assert applies(device, repos=OURS) == taken
    assert applies(device, except_repos=OURS)


def oversized(device, monkeypatch):
    with (device.workspace / ".git/config").open("a") as file:
        file.write("#" * git_config.MAX_BYTES)


def pipe(device, monkeypatch):
    os.mkfifo(device.home / ".gitconfig")


def malformed(device, monkeypatch):
    (device.home / ".gitconfig").write_text("[url\n")


def from_gits_own_folder(device, monkeypatch):
    (device.home / ".gitconfig").write_text("[include]\npath = %(prefix)/etc/more\n")


def branch_in_a_reftable(device, monkeypatch):
    (device.workspace / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    (device.home / ".gitconfig").write_text('[includeIf "onbranch:main"]\npath = more\n')


def moved_away(device, monkeypatch):
    (device.workspace / ".git").rename(device.home / "gone")
    (device.workspace / ".git").write_text("gitdir: ../nowhere\n")


def refused_by_the_system(device, monkeypatch):
    """As macOS answers for a folder that its privacy settings protect."""
    real = os.stat

    def stat(path, **options):
        if str(path).startswith(f"{device.workspace}/"):
            raise PermissionError(errno.EPERM, "Operation not permitted")
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)


@pytest.mark.parametrize(
    "spoil",
    [
        *(oversized, pipe, malformed, from_gits_own_folder),
        *(branch_in_a_reftable, moved_away, refused_by_the_system),
    ],
)
def test_a_repository_that_cannot_be_told_switches_no_rule_off(device, monkeypatch, spoil):
    repository(device.workspace, origin=SHOP)

    def outcomes():
        device.enforce(rule("network", via="git-push", unless=[{"hosts": "git.example.com"}]))
        return [
            device.shell("git push origin")["permission"] == "deny",
            applies(device, repos=["git.example.com/other/*"]),
            applies(device, except_repos=OURS),
            applies(device, exemptions=exempt(OURS[0])),
        ]

    assert not any(outcomes())
    spoil(device, monkeypatch)
    assert all(outcomes())


@pytest.mark.parametrize("form", ["acme/service-{}", "acme/*-{}", "team-{}/**"])
def test_a_long_list_costs_a_long_command_next_to_no_matching(device, monkeypatch, form):
    repository(device.workspace, origin=SHOP)
    repos = [f"git.example.com/{form.format(number)}" for number in range(20_000)]
    calls, real = [], globs.match_segments
    monkeypatch.setattr(globs, "match_segments", lambda *args: calls.append(1) or real(*args))
    line = "; ".join(f"tool {number}" for number in range(500))
    assert not applies(device, line, repos=repos)
    assert applies(device, line, repos=[*repos, *OURS])
    assert len(calls) == 1


@pytest.mark.parametrize(
    "pattern", ["**", "**/a.example/b/c/**", "a.example/**/b/**/c", "A.Example/?/[b-d]", "*/*/c"]
)
def test_the_shortcut_for_long_lists_drops_no_pattern_that_matches(pattern):
    assert scope.selects([pattern], [], ["https://a.example/b/c.git"])
