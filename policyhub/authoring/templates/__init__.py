"""Sets to start from, one YAML file each in this folder. Their examples are their tests."""

from dataclasses import dataclass
from functools import cache
from importlib import resources

from policyhub.authoring import document


@dataclass(frozen=True)
class Template:
    name: str
    title: str  # the file's first line
    description: str
    text: str


@cache
def names() -> list[str]:
    files = (file.name for file in resources.files(__name__).iterdir())
    found = (file.removesuffix(".yaml") for file in files if file.endswith(".yaml"))
    return sorted(found, key=lambda name: (name != "starter", name))


@cache
def load(name: str) -> Template:
    text = resources.files(__name__).joinpath(f"{name}.yaml").read_text("utf-8")
    title = text.partition("\n")[0].removeprefix("# ")
    return Template(name, title, document.parse(text).plain()["description"], text)
