"""What makes the gathering of licence notices fail a build."""

import zipfile

import pytest

from deploy.packages import notices
from deploy.packages.dependencies import Dependency
from deploy.packages.tools import BuildError

LICENCE = "new-1.0.dist-info/licenses/LICENSE"


def gather(path):
    return notices.gather("linux", [Dependency("new", "1.0", "MIT", "", "", path)])


def wheel(folder, files):
    with zipfile.ZipFile(folder / "new.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return folder / "new.whl"


@pytest.mark.parametrize("files", [{"new/__init__.py": "MIT"}, {LICENCE: "\n"}])
def test_a_wheel_without_a_licence_text(tmp_path, files):
    with pytest.raises(BuildError, match=r"new 1\.0 comes with no licence file"):
        gather(wheel(tmp_path, files))


def test_a_conda_package_without_a_licence_text(tmp_path):
    (folder := tmp_path / "info/licenses").mkdir(parents=True)
    with pytest.raises(BuildError, match=r"new 1\.0 comes with no licence file"):
        gather(tmp_path)
    (folder / "COPYING").write_text("Use it freely.")
    assert "Use it freely." in gather(tmp_path)


@pytest.mark.parametrize("binary", ["new/_core.abi3.so", "new/_core.pyd", "new.libs/libz.so.1.3"])
def test_native_code_of_which_nothing_is_said(tmp_path, binary):
    assert "Use it freely." in gather(wheel(tmp_path, {LICENCE: "Use it freely."}))
    with pytest.raises(BuildError, match="new has native code"):
        gather(wheel(tmp_path, {LICENCE: "Use it freely.", binary: ""}))
