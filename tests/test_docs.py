import re

from policyhub import authoring
from tests.support import reference
from tests.support.programs import CHECKOUT

PAGES = {path: path.read_text() for path in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md"))}


def test_the_generated_pages_are_current():
    assert {path: PAGES[path] for path in reference.pages()} == reference.pages()


def test_every_link_resolves_and_the_readme_lists_every_page():
    for path, text in PAGES.items():
        for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
            assert (path.parent / target).exists(), (path.name, target)
        assert path.name == "README.md" or f"docs/{path.name}" in PAGES[CHECKOUT / "README.md"]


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
