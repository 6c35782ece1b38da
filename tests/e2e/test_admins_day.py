"""In Chromium, under the real CSP, against real clients. A console error fails the test."""

import json
import re

import pytest
from playwright.sync_api import expect

from policyhub.policies.stages import Stage
from tests.support import simulator
from tests.support.browser import chromium, signed_in
from tests.support.processes import eventually
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

HOSTILE = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name).or_(
        page.get_by_role("main").get_by_role("link", name=name, exact=True)
    ).first.click()


def add_rule(page, name, program):
    page.goto("/sets/base/edit/")
    press(page, "Add rule")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Program").first.fill(program)
    page.get_by_label("Message").fill(HOSTILE)
    page.get_by_label("Must match").fill("something else")
    expect(page.locator("#check")).to_contain_text("1 error")
    page.get_by_label("Must match").fill(f"{program} now")
    expect(page.locator("#check")).to_contain_text("This rule's grade")
    press(page, "Save rule")
    expect(page.get_by_role("region", name="Rules")).to_contain_text(name)


@pytest.fixture
def hub(tmp_path):
    with QuickHub(tmp_path / "hub", POLICYHUB_CHECK_IN_SECONDS=2) as running:
        yield running


@pytest.fixture
def laptops(hub, tmp_path):
    """Three that a rollout to 10% reaches, and one that it does not. The rest are simulated."""
    config, chosen, others, number = hub.enrollment(), [], [], 0
    while len(chosen) < 3 or not others:
        number += 1
        is_reached = Stage((), 10).includes("base", str(number), [])
        if others and not is_reached:
            simulator.Device(hub.port, config["token"], number).sync()
            continue
        laptop = QuickLaptop(tmp_path / f"laptop{number}")
        laptop.enroll(config)
        assert laptop.status()["device"] == str(number)
        (chosen if is_reached else others).append(laptop)
    return chosen, others[0]


def test_an_admins_day(hub, laptops, tmp_path):
    chosen, other = laptops
    (tmp_path / "audit.sh").write_text("#!/bin/sh\necho '{}' # imported-body\n")
    hooks = {"version": 1, "hooks": {"stop": [{"command": "./hooks/audit.sh"}]}}
    (tmp_path / "hooks.json").write_text(json.dumps(hooks))
    approver = hub.in_person("POST", "people/", {"username": "second", "roles": ["approver"]})

    def verdicts(command):
        for laptop in (*chosen, other):
            laptop.sync()
        return [laptop.verdict(command) for laptop in (chosen[0], other)]

    with (
        chromium() as browser,
        signed_in(browser, hub.url, "admin", hub.password) as page,
        signed_in(browser, hub.url, "second", approver["password"]) as second,
    ):
        page.goto("/new-set/import/")
        page.get_by_label("hooks.json").set_input_files(tmp_path / "hooks.json")
        page.get_by_label("Scripts").set_input_files(tmp_path / "audit.sh")
        page.get_by_label("Name").fill("base")
        press(page, "Import as a draft")
        expect(page.get_by_role("region", name="Scripts")).to_contain_text("audit.sh")
        press(page, "Choose packs")
        page.locator("#id_git-on").check()
        press(page, "Save")
        add_rule(page, "no-deploy", "deploy")

        press(page, "Try it")
        page.locator("#id_action").fill("cd app && git push --force")
        expect(page.locator("#verdict")).to_contain_text("Deny by base/git.force-push")
        expect(page.locator("#trial")).to_contain_text("/cursor/hooks.json", ignore_case=True)

        page.goto("/sets/base/publish/")
        expect(page.get_by_role("main")).to_contain_text("imported-body")
        expect(page.get_by_role("main")).to_contain_text("Approvals are off")
        press(page, "Publish")
        expect(page.get_by_role("main")).to_contain_text("Published base #1")
        assert verdicts("deploy") == ["deny", "deny"]
        page.goto("/settings/")
        press(page, re.compile("Turn.* on"))

        add_rule(page, "no-make", "make")
        press(page, "Review and publish")
        page.get_by_label("Some devices first").check()
        page.get_by_label("Percentage").fill("10")
        press(page, "Send for review")
        expect(page.get_by_role("main")).to_contain_text("someone else must approve it")
        assert verdicts("make") == ["allow", "allow"]
        second.goto(page.url)
        expect(second.get_by_role("main")).to_contain_text(HOSTILE)
        press(second, "Approve and publish")
        expect(second.get_by_role("main")).to_contain_text("Published")
        assert verdicts("make") == ["deny", "allow"]

        for laptop in chosen:
            assert {laptop.verdict(f"make target{n}") for n in range(4)} == {"deny"}
            laptop.sync()
        eventually(lambda: hub.api("GET", "rollouts/")["results"][0]["state"] == "halted")
        assert verdicts("make") == ["allow", "allow"]
        page.goto("/rollouts/")
        press(page, "base #2")
        expect(page.get_by_role("main")).to_contain_text(
            "3 of 3 devices on the candidate were blocked"
        )
        press(page, "Roll back to #1")
        expect(page.get_by_role("main")).to_contain_text("Rolled back")

        other.cursor().shell("deploy --hotfix")
        reference = json.loads(other.agent("log", "--export").stdout.splitlines()[-1])["reference"]
        other.agent("request", reference, "--reason", HOSTILE)
        second.goto("/exemptions/requests/")
        second.get_by_role("link", name="base/no-deploy").click()
        expect(second.get_by_role("main")).to_contain_text(HOSTILE)
        press(second, "Grant")
        expect(second.get_by_role("main")).to_contain_text(re.compile("granted", re.I))
        assert verdicts("deploy") == ["deny", "allow"]
        assert "granted until" in other.agent("status").stdout

        page.goto("/audit/")
        for action in ("change.approve", "rollout.halt"):
            expect(page.get_by_role("main")).to_contain_text(action)


def test_two_people_in_one_draft_never_overwrite_each_other_unawares(hub):
    hub.publish("schema: 1\nname: base\nlayer: enterprise\n")
    with chromium() as browser, signed_in(browser, hub.url, "admin", hub.password) as first:
        second = first.context.new_page()
        for page in (first, second):
            page.goto("/sets/base/edit/yaml/")
        for page, contact in ((first, "first"), (second, "second")):
            text = page.get_by_label("The draft as YAML")
            text.fill(f"{text.input_value()}contact: {contact}\n")
            with page.expect_navigation():
                press(page, "Save draft")
        expect(second.get_by_role("alert").first).to_contain_text("Not saved")
        assert "contact: second" in second.get_by_label("The draft as YAML").input_value()
    assert "contact: first" in hub.api("GET", "sets/base/draft/")["text"]
