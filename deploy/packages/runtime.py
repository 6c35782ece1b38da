"""Builds the runtime: a trimmed Python that holds the client and its dependencies."""

import hashlib
import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

from deploy.packages import dependencies, native_launcher, notices
from deploy.packages.dependencies import Dependency
from deploy.packages.targets import Target
from deploy.packages.tools import CHECKOUT, SOURCES, copy_file, empty_folder, run, sha256

# The shared libraries, under the names by which the interpreter's modules load them.
_SHARED_LIBRARIES = {
    "linux": "libcrypto.so.3 libssl.so.3 libexpat.so.1 libffi.so.8 libsqlite3.so.0 libz.so.1",
    "macos": "libcrypto.3.dylib libssl.3.dylib libexpat.1.dylib libffi.8.dylib libz.1.dylib "
    "libsqlite3.0.dylib libsqlite3.dylib",
    "windows": "python3.dll python311.dll vcruntime140.dll vcruntime140_1.dll msvcp140.dll "
    "libcrypto-3-x64.dll libssl-3-x64.dll libexpat.dll ffi-8.dll sqlite3.dll zlib.dll",
}
_UNUSED = shutil.ignore_patterns(
    *("__pycache__", "test", "tests", "site-packages", "config-3*", "*.pdb", "*.ico", "*.orig"),
    *("ensurepip", "venv", "distutils", "lib2to3", "idlelib", "pydoc_data", "turtle*", "msilib"),
    *("tkinter", "_tkinter*", "curses", "_curses*", "readline*", "nis.*", "_crypt.*", "_msi.*"),
    *("_bz2.*", "_lzma.*", "_uuid.*", "_test*", "_ctypes_test*", "_xx*", "xx*"),
)


@dataclass(frozen=True)
class Runtime:
    target: Target
    folder: Path
    version: str
    bundled: list[Dependency]

    @property
    def notices(self) -> Path:
        return self.folder / notices.FILE_NAME


def build(target: Target, version: str, work: Path, cache: Path) -> Runtime:
    system, folder = target.system, empty_folder(work / "runtime")
    conda = dependencies.conda_packages(target, cache)
    python = conda[0]
    library = Path("Lib" if system == "windows" else "lib/python3.11")
    shutil.copytree(python.path / library, folder / library, ignore=_UNUSED)
    if system == "windows":
        _add_windows_programs(python.path, folder)
    else:
        copy_file(python.path / "bin/python3.11", folder / "bin/python3", 0o755)
        native_launcher.build(target, folder / "bin/policyhub-launcher")
    for name in _SHARED_LIBRARIES[system].split():
        found = next(path for package in conda for path in package.path.rglob(name))
        copy_file(found, folder / ("" if system == "windows" else "lib") / name)
    for package in conda:
        for texts in package.path.glob("info/licenses"):
            shutil.copytree(texts, folder / "licenses" / package.name)
    wheels = dependencies.wheels(target, cache)
    bundled = [*conda, *wheels]
    (folder / notices.FILE_NAME).write_text(notices.gather(system, bundled), encoding="utf-8")
    _add_client(folder / library / "site-packages", wheels, version)
    if system == "linux":
        strip = dependencies.strip_program(target, cache)
        run(strip, folder / "bin/python3", *folder.rglob("lib-dynload/*.so"))
    compiler = dependencies.bytecode_compiler(cache)
    run(compiler, "-I", SOURCES / "bytecode.py", folder, cache.with_name("bytecode"))
    _set_modes(folder)
    _write_build_id(folder, version)
    return Runtime(target, folder, version, bundled)


def _add_windows_programs(python: Path, folder: Path) -> None:
    for name in ("python.exe", "pythonw.exe"):
        copy_file(python / name, folder / name)
    shutil.copytree(python / "DLLs", folder / "DLLs", ignore=_UNUSED)
    options = ("-Os", "-s", "-Wall", "-Wextra", "-Werror", "-municode", "-static")
    source = SOURCES / "windows/launcher.c"
    run("x86_64-w64-mingw32-gcc", *options, source, "-o", folder / "launcher.exe")


def _add_client(site: Path, wheels: list[Dependency], version: str) -> None:
    for wheel in wheels:
        with zipfile.ZipFile(wheel.path) as archive:
            archive.extractall(site)
    shutil.copytree(CHECKOUT / "agentclient", site / "agentclient", ignore=_UNUSED)
    # The policy format's checker, for `policyhub-agent backtest`. It needs no Django.
    authoring = "policyhub/authoring"
    shutil.copytree(CHECKOUT / authoring, site / authoring, ignore=_UNUSED)
    for name in ("policyhub/__init__.py", "policyhub/errors.py"):
        copy_file(CHECKOUT / name, site / name)
    stamp = site / "agentclient/__init__.py"
    stamp.write_text(re.sub(r'(?<=__version__ = ")[^"]*', version, stamp.read_text()))


def _set_modes(folder: Path) -> None:
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)


def _write_build_id(folder: Path, version: str) -> None:
    """Write the version and a digest of the contents to BUILD, which tells two builds apart."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            digest.update(f"{path.relative_to(folder)} {sha256(path)}\n".encode())
    (folder / "BUILD").write_text(f"{version}-{digest.hexdigest()[:10]}\n")
