import pkgutil
import re

from policyhub import authoring
from tests.support import reference
from tests.support.programs import CHECKOUT

PAGES = {path: path.read_text() for path in (*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"))}


def test_the_generated_pages_are_current():
    assert {path: PAGES[path] for path in reference.pages()} == reference.pages()


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.*)", text)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_resolves():
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
            target = (path.parent / name).resolve() if name else path
            assert target.exists(), (path.name, name)
            assert not anchor or anchor in anchors(PAGES[target]), (path.name, name, anchor)


def test_the_readme_lists_every_page():
    names = {path.relative_to(CHECKOUT).as_posix() for path in PAGES} - {"README.md"}
    assert [name for name in names if f"({name})" not in PAGES[CHECKOUT / "README.md"]] == []


def test_the_files_and_modules_that_they_name_exist():
    text = "".join(PAGES.values())
    paths = re.findall(r"`((?:agentclient|policyhub|deploy|tests)/[\w/.-]*(?:/|\.py|\.yml))`", text)
    assert paths and [path for path in paths if not (CHECKOUT / path).exists()] == []
    names = re.findall(r"`(policyhub\.\w+\.[\w.]+)`", text)
    assert names and all(map(pkgutil.resolve_name, names))


def test_every_whole_policy_in_them_is_clean():
    found = re.findall(r"```yaml\n(schema:.*?)```", "".join(PAGES.values()), re.DOTALL)
    assert found and [problem for text in found for problem in authoring.check(text).problems] == []


def test_every_setting_is_listed():
    code = "".join(
        (CHECKOUT / "policyhub" / name).read_text() for name in ("settings.py", "environment.py")
    )
    names = re.findall(
        r'\b(?:text|flag|number|items|choice|url|role_mapping)\(\s*"([A-Z_]+)"', code
    )
    assert len(names) > 15
    assert [
        name for name in names if f"`{name}`" not in PAGES[CHECKOUT / "docs/production.md"]
    ] == []
