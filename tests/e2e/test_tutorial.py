"""docs/tutorial.md, followed to the letter: its commands, its file, its prompts and its clicks.

With POLICYHUB_TEST_SCREENSHOTS set to a folder, it saves the tutorial's pictures there.
"""

import os
import re

import pytest

from tests.support.agents.real import Claude, converse
from tests.support.browser import chromium, signed_in
from tests.support.programs import CHECKOUT, need
from tests.support.terminal import Terminal, scratch_etc

pytestmark = pytest.mark.system

STEPS = re.split(r"(?m)^## ", (CHECKOUT / "docs/tutorial.md").read_text())[1:]
BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```|^> Run `(.*?)`$")
OWN_SETTINGS = '{\n  "model": "sonnet"\n}\n'


def assert_shows(output, quoted):
    """Each quoted line is in the output, in order. An ellipsis stands for any text in a line."""
    lines = [" ".join(line.split()) for line in quoted.splitlines() if line.strip(" …")]
    pattern = "(?s:.*)".join(re.escape(line).replace("…", ".*") for line in lines)
    assert re.search(pattern, re.sub(r"[ \t]+", " ", output)), f"{quoted}\nis not in\n{output}"


def commands_in(block):
    return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)


class Reader:
    """Does what a step's blocks say."""

    def __init__(self, terminal, etc, home):
        self.terminal, self.etc, self.home = terminal, etc, home
        self.folder, self.pasted, self.agent_was_told = home / "policyhub-tutorial", {}, ""

    def follow(self, step):
        for language, block, asked in BLOCK.findall(step):
            if asked:
                self._ask_the_agent(asked)
            elif language == "yaml":
                (self.folder / re.search(r"Save this as `(.*?)`", step)[1]).write_text(block)
            elif language == "text":
                assert_shows(self.agent_was_told, block)
            else:
                for command, quoted in commands_in(block):
                    output = self.terminal.type(self.pasted.get(command, command))
                    assert_shows(output, quoted)

    def _ask_the_agent(self, command):
        places = {"etc": self.etc, "home": self.home, "workspace": self.folder}
        session = converse(Claude(), **places, script=[Claude().shell(command)])
        self.agent_was_told = session.sent.replace("\\n", "\n")


def click(page, step, *names):
    """Clicks what the step sets in bold."""
    for name in names:
        assert re.search(rf"\*\*([^*]* > )?{name}( > [^*]*)?\*\*", " ".join(step.split())), name
        with page.expect_navigation():
            named = page.get_by_role("link", name=name, exact=True)
            named.or_(page.get_by_role("button", name=name, exact=True)).first.click()


def photograph(page, name, height):
    if folder := os.environ.get("POLICYHUB_TEST_SCREENSHOTS"):
        page.set_viewport_size({"width": 1360, "height": height})
        page.screenshot(path=f"{folder}/{name}.png")


def test_a_newcomer_gets_from_the_demo_to_their_own_rule_and_back(tmp_path):
    need("make", "make")
    need("git", "git")
    start, connect, write, enroll, monitor, enforce, clean_up, _ = STEPS
    home = tmp_path / "home"
    (settings := home / ".claude/settings.json").parent.mkdir(parents=True)
    settings.write_text(OWN_SETTINGS)
    etc = scratch_etc(tmp_path / "etc", home)
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(tmp_path)}

    with Terminal(etc, CHECKOUT, env) as first, Terminal(etc, CHECKOUT, env) as second:
        ((demo, quoted),) = commands_in(BLOCK.search(start)[2])
        output = first.type(demo, until="Ctrl-C")
        assert_shows(output, quoted)
        login = re.findall(r"(?:Console|Username|Password): +(\S+)", output)
        reader = Reader(second, etc, home)

        with chromium() as browser, signed_in(browser, *login) as page:
            click(page, connect, "admin", "New token")
            page.fill("[name=name]", "tutorial")
            page.select_option("[name=role]", "admin")
            with page.expect_navigation():
                page.press("[name=name]", "Enter")
            for line in re.findall(r"export \w+=\S+", page.inner_text("main")):
                reader.pasted[line.partition("=")[0] + "=…"] = line

            for step in (connect, write, enroll, monitor):
                reader.follow(step)
            click(page, monitor, "Findings", "Events")
            with page.expect_navigation():
                page.get_by_role("searchbox").fill("no-version-tags")
                page.get_by_role("searchbox").press("Enter")
            (row,) = page.locator("tbody tr").all_inner_texts()
            assert "would deny" in row and "Claude Code" in row
            photograph(page, "tutorial-finding", 400)
            with page.expect_navigation():
                page.locator("tbody tr a").last.click()
            assert "proven" in page.inner_text("h1")
            photograph(page, "tutorial-device", 760)

            reader.follow(enforce)
            assert second.type("git tag") == "v1.0\n"
            click(page, enforce, "Policy", "releases")
            assert_shows(page.inner_text("main"), "#2")
            photograph(page, "tutorial-set", 760)

        reader.follow(clean_up)
    assert settings.read_text() == OWN_SETTINGS
    assert not (home / ".policyhub").exists() and not (home / ".cursor").exists()
