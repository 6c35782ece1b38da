import subprocess
import time

import pytest

from agentclient.engine import store
from agentclient.install import layers
from agentclient.install.uninstall import uninstall
from tests.agentclient.install.policies import EVERY_LAYER, SHOP, policy, release, script, verbatim
from tests.support import cursor
from tests.support.programs import need

THEIRS = '{"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}'


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    argv = [need("git", "git"), *identity, "-C", folder, *arguments]
    env = {"HOME": "/nonexistent", "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(argv, check=True, capture_output=True, text=True, env=env).stdout


@pytest.fixture
def shop(laptop):
    folder = laptop.repository()
    (folder / "web [new]").mkdir()
    (folder / "web [new]" / "index.html").write_text("")
    (folder / ".git/info/exclude").write_text("*.log")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


def opened(laptop, *folders, rules=None):
    seen = [("0", str(folder)) for folder in folders]
    return layers.apply(laptop.machine, rules or policy(*EVERY_LAYER), seen)


def commands(folder):
    return [entry["command"] for entry in cursor.load(folder / ".cursor/hooks.json")["stop"]]


def test_only_reported_repositories_whose_remote_matches_are_written(laptop, shop):
    other = laptop.repository("other", "https://git.example.com/other/shop")
    unopened = laptop.repository("unopened")
    opened(laptop, shop, other, laptop.home, laptop.home / "gone")
    assert commands(shop) == ["echo shop"]
    assert not (other / ".cursor").exists() and not (unopened / ".cursor").exists()


def test_git_status_stays_clean_in_a_subfolder_and_a_worktree(laptop, shop):
    worktree = laptop.home / "review"
    git(shop, "worktree", "add", worktree)
    opened(laptop, shop / "web [new]", worktree)
    for folder in (shop, shop / "web [new]", worktree):
        assert commands(folder) == ["echo shop"]
        assert git(folder, "status", "--porcelain") == ""
    uninstall(laptop.machine)
    assert git(shop, "status", "--porcelain", "--ignored") == ""
    assert (shop / ".git/info/exclude").read_text() == "*.log"


@pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index"])
def test_a_tracked_file_is_left_alone_with_a_warning(laptop, shop, form):
    (shop / ".cursor").mkdir()
    (shop / ".cursor/hooks.json").write_text(THEIRS)
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Add hooks")
    git(shop, "update-index", form)
    outcome = opened(laptop, shop)
    assert git(shop, "status", "--porcelain") == ""
    assert "is tracked by git" in outcome.warnings[0]
    assert [problem.detail for problem in outcome.problems] == ["1 project file is tracked by git"]


def test_a_developers_untracked_file_is_shared_and_not_hidden(laptop, shop):
    (shop / ".cursor").mkdir()
    (shop / ".cursor/hooks.json").write_text(THEIRS)
    opened(laptop, shop)
    assert commands(shop) == ["theirs", "echo shop"]
    assert git(shop, "status", "--porcelain") == "?? .cursor/\n"


def test_a_repository_that_stops_matching_loses_its_file(laptop, shop):
    opened(laptop, shop)
    git(shop, "remote", "set-url", "origin", "git@elsewhere.example:acme/shop")
    opened(laptop)
    assert not (shop / ".cursor").exists()


def test_a_file_that_git_clean_took_comes_back(laptop, shop):
    opened(laptop, shop)
    git(shop, "clean", "-fdx")
    assert opened(laptop).tampering == []
    assert commands(shop) == ["echo shop"]


def test_a_linked_folder_is_not_written_through(laptop, shop):
    (laptop.home / "elsewhere").mkdir()
    (shop / ".cursor").symlink_to(laptop.home / "elsewhere")
    assert "through a link" in opened(laptop, shop).warnings[0]
    assert list((laptop.home / "elsewhere").iterdir()) == []


def test_the_form_to_commit_runs_with_no_client_and_outlasts_it(laptop, shop):
    hooks = {
        "preToolUse": [script("shop/no", "no.sh") | {"args": ["it's off"]}],
        "afterFileEdit": [{"id": "shop/fmt", "kind": "run", "os": [], "options": {}, "run": ["x"]}],
    }
    body = '#!/bin/sh\necho "{\\"permission\\": \\"deny\\", \\"user_message\\": \\"$1\\"}"\n'
    rules = policy(release("shop", "project", hooks, repos=SHOP, scripts={"no.sh": body}))
    store.save(laptop.machine, rules)
    opened(laptop, shop, rules=rules)
    said = laptop.agent("project", "apply", cwd=shop / "web [new]").stdout
    assert "carries no rules" in said and "shop/fmt is a `run` hook" in said
    opened(laptop, shop, rules=rules)
    uninstall(laptop.machine, purge=True)
    assert git(shop, "status", "--porcelain", "-uall").splitlines() == [
        "?? .cursor/hooks.json",
        "?? .cursor/hooks/policyhub/shop/no.sh",
    ]
    assert laptop.cursor(shop).tool("Read").message == "it's off"


def test_project_apply_says_why_it_has_nothing_to_write(laptop):
    store.save(laptop.machine, policy(*EVERY_LAYER))
    other = laptop.repository("other", "https://me:s3cret@elsewhere.example/a.git")
    said = laptop.agent("project", "apply", other, check=False).stderr
    assert "No project set with hooks matches (elsewhere.example/a)" in said
    said = laptop.agent("project", "apply", laptop.home, check=False).stderr
    assert "not in a git repository" in said


def status(folder):
    return git(folder, "status", "--porcelain", "-uall")


@pytest.fixture(params=["no .gitignore", "their .gitignore"])
def trees(request, laptop, shop):
    """The main work tree and a linked one, each with a folder that has a line break in its name."""
    (shop / "a\nb/.cursor").mkdir(parents=True)
    (shop / "a\nb/index.html").write_text("")
    if request.param == "their .gitignore":
        (shop / ".cursor").mkdir()
        for folder in (shop, shop / "a\nb"):
            (folder / ".cursor/.gitignore").write_text("plans/\n")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "More")
    git(shop, "worktree", "add", laptop.home / "review")
    return shop, laptop.home / "review"


def test_committing_the_file_in_one_work_tree_leaves_the_other_clean(laptop, trees):
    main, linked = trees
    store.save(laptop.machine, policy(*EVERY_LAYER))
    opened(laptop, main, linked)
    said = laptop.agent("project", "apply", main).stdout
    assert status(linked) == ""
    git(main, "add", *(["--force"] if "--force" in said else []), ".cursor")
    git(main, "commit", "-m", "Add hooks")
    assert "hooks.json" in git(main, "ls-files") and "policyhub, to" not in git(main, "show")
    opened(laptop)
    assert (status(main), status(linked), commands(linked)) == ("", "", ["echo shop"])
    git(linked, "merge", git(main, "rev-parse", "HEAD").strip())
    opened(laptop)
    assert git(linked, "status", "--porcelain", "--ignored") == ""
    assert (main / ".git/info/exclude").read_text() == "*.log"


def test_git_status_stays_clean_in_a_folder_with_a_line_break_in_its_name(laptop, trees):
    opened(laptop, *(tree / "a\nb" for tree in trees))
    for tree in trees:
        assert (commands(tree / "a\nb"), status(tree)) == (["echo shop"], "")
    uninstall(laptop.machine)
    assert [git(tree, "status", "--porcelain", "--ignored") for tree in trees] == ["", ""]
    assert (trees[0] / ".git/info/exclude").read_text() == "*.log"


def test_a_developers_own_file_shows_though_ours_is_hidden_in_another_work_tree(laptop, shop):
    git(shop, "worktree", "add", laptop.home / "review")
    opened(laptop, laptop.home / "review")
    (shop / ".cursor").mkdir()
    (shop / ".cursor/hooks.json").write_text(THEIRS)
    assert status(shop) == "?? .cursor/hooks.json\n"


def test_the_first_releases_entry_leaves_the_exclude_list(laptop, shop):
    exclude = shop / ".git/info/exclude"
    exclude.write_text("# Written by policyhub:\n/.cursor/hooks.json\n*.log")
    opened(laptop, shop)
    assert (exclude.read_text(), status(shop)) == ("*.log", "")


def test_an_index_that_is_unreadable_for_a_while_leaves_the_file_ours(laptop, shop):
    opened(laptop, shop)
    index = (shop / ".git/index").read_bytes()
    (shop / ".git/index").write_text("damaged")
    assert "index is unreadable" in opened(laptop, rules=policy()).warnings[0]
    (shop / ".git/index").write_bytes(index)
    assert status(shop) == ""
    uninstall(laptop.machine)
    assert not (shop / ".cursor").exists()


def test_nothing_stays_in_a_folder_that_is_no_repository_any_more(laptop, shop):
    opened(laptop, shop)
    (shop / ".git").rename(laptop.home / "moved")
    opened(laptop)
    assert not (shop / ".cursor").exists()


def test_the_file_stays_hidden_when_a_colleagues_gitignore_replaces_ours(laptop, shop):
    opened(laptop, shop)
    (shop / ".cursor/.gitignore").write_text("plans/\n")
    git(shop, "add", ".cursor/.gitignore")
    git(shop, "commit", "-m", "Ignore plans")
    opened(laptop, shop)
    assert status(shop) == ""


def test_a_repository_that_was_opened_through_a_link_has_the_remote_that_git_sees(laptop):
    real = laptop.repository("data", "corp:shop")
    (laptop.home / "work").mkdir()
    (laptop.home / "work/shop").symlink_to(real)
    (laptop.home / ".gitconfig").write_text('[includeIf "gitdir:~/work/"]\npath = work.inc\n')
    rewrite = '[url "https://git.example.com/acme/"]\ninsteadOf = corp:\n'
    (laptop.home / "work.inc").write_text(rewrite)
    opened(laptop, laptop.home / "work/shop")
    assert (real / ".cursor/hooks.json").exists()


def test_an_exempt_repository_loses_a_verbatim_hook_and_keeps_one_that_the_client_runs(
    laptop, shop
):
    hooks = [verbatim("shop/say", "say"), script("shop/scan", "scan.sh")]
    terms = {"id": "1", "repo": SHOP[0], "expires": int(time.time()) + 3_600}
    lifted = [terms | {"rule": hook["id"]} for hook in hooks]
    opened(
        laptop, shop, rules=policy(release("shop", "project", {"stop": hooks}), exemptions=lifted)
    )
    [kept] = commands(shop)
    assert "shop/scan" in kept
