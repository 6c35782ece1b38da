"""No module imports itself by way of others: not lazily, not for types, not through a package.

import-linter's `acyclic_siblings` does not serve: it passes a circle between a package's
`__init__` and one of its modules, and our layers leave out imports for types.
"""

import graphlib

import grimp
import pytest


def find_circle(*packages):
    """The modules of one circle, each importing the next. Empty if there is none."""
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {}
    for module in graph.modules:
        named = graph.find_modules_directly_imported_by(module)
        # Importing a.b runs a's __init__ first, unless the importer is in a, where it has begun.
        implied = {package for name in named for package in packages_around(name)}
        imports[module] = named | (implied - packages_around(module) - {module})
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return []


def packages_around(module):
    return {module[:at] for at, character in enumerate(module) if character == "."}


def test_the_source_has_no_import_circle():
    circle = find_circle("agentclient", "policyhub", "deploy")
    assert not circle, " imports ".join(circle)


PLANTED = {
    "at the top": {"a": "import planted.b", "b": "import planted.a"},
    "inside a function": {"a": "import planted.b", "b": "def f():\n    import planted.a"},
    "for types": {"a": "import planted.b", "b": "if TYPE_CHECKING:\n    import planted.a"},
    "with its own package": {
        "inner/__init__": "from planted.inner.a import f",
        "inner/a": "from planted.inner import CONSTANT",
    },
    "through a package that is not named": {
        "a": "import planted.inner.b",
        "inner/b": "",
        "inner/__init__": "import planted.a",
    },
}


@pytest.mark.parametrize("modules", PLANTED.values(), ids=PLANTED)
def test_a_planted_circle_is_found(modules, tmp_path, monkeypatch):
    (tmp_path / "planted/inner").mkdir(parents=True)
    for name, text in {"__init__": "", **modules}.items():
        (tmp_path / f"planted/{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert find_circle("planted")
