import pytest

from agentclient.install.users.git_ignore import GitIgnore, remove_ignore_file


@pytest.fixture
def shop(laptop):
    """A repository whose `.cursor` has the team's own .gitignore."""
    folder = laptop.repository()
    (folder / ".cursor").mkdir()
    (folder / ".cursor/.gitignore").write_text("plans/\n")
    return folder


def ignore_in(shop, folder="."):
    file, git_dir = shop / folder / ".cursor/hooks.json", str(shop / ".git")
    return GitIgnore(str(file), str(shop), git_dir, git_dir)


def test_an_exclude_list_that_only_we_needed_goes_and_their_gitignore_stays(shop):
    ignore = ignore_in(shop)
    ignore.hide()
    assert ignore.is_excluded
    ignore.show()
    remove_ignore_file(ignore.file)
    assert not (shop / ".git/info/exclude").exists()
    assert (shop / ".cursor/.gitignore").read_text() == "plans/\n"


def test_an_exclude_list_keeps_its_link_and_its_mode_and_gets_our_entry_once(laptop, shop):
    (shared := laptop.home / "exclude").write_text("*.log")
    shared.chmod(0o600)
    (shop / ".git/info/exclude").symlink_to(shared)
    ignore_in(shop).hide()
    ignore_in(shop).hide()
    assert shared.read_text().splitlines()[1:] == ["/.cursor/hooks.json", "*.log"]
    assert shared.stat().st_mode & 0o777 == 0o600


def test_wildcards_in_a_folders_name_are_escaped_so_that_no_other_file_is_hidden(shop):
    (shop / "[a]*").mkdir()
    (shop / ".cursor").rename(shop / "[a]*/.cursor")
    ignore_in(shop, "[a]*").hide()
    assert (shop / ".git/info/exclude").read_text().endswith("/\\[a]\\*/.cursor/hooks.json\n")
