import importlib.util
import os
import py_compile

import pytest

from agentclient.quick_import import Importer

MODES = py_compile.PycInvalidationMode


def imported(folder, name):
    spec = Importer().find_spec(f"agentclient.{name}", [str(folder)])
    if spec:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
    return None


def compiled(source, mode=MODES.TIMESTAMP):
    source.parent.mkdir(exist_ok=True)
    source.write_text("value = 1")
    return py_compile.compile(str(source), invalidation_mode=mode)


@pytest.mark.parametrize("mode", [MODES.TIMESTAMP, MODES.UNCHECKED_HASH])
def test_modules_and_packages_come_from_their_bytecode(tmp_path, mode):
    compiled(tmp_path / "one.py", mode)
    compiled(tmp_path / "many/__init__.py", mode)
    one, many = imported(tmp_path, "one"), imported(tmp_path, "many")
    assert (one.value, one.__file__, one.__package__) == (1, f"{tmp_path}/one.py", "agentclient")
    assert (many.value, many.__path__) == (1, [f"{tmp_path}/many"])


@pytest.mark.parametrize(
    "change",
    [
        lambda source, _: os.utime(source, (1, 1)),
        lambda source, _: source.write_text("value = 22"),
        lambda source, _: source.unlink(),
        lambda _, bytecode: os.unlink(bytecode),
        lambda _, bytecode: os.truncate(bytecode, 3),
        lambda source, _: compiled(source, MODES.CHECKED_HASH),
    ],
)
def test_what_may_be_outdated_is_left_to_python(tmp_path, change):
    change(tmp_path / "one.py", compiled(tmp_path / "one.py"))
    assert imported(tmp_path, "one") is None
