"""A trimmed Python that holds the client and its dependencies, and nothing else."""

import hashlib
import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

from deploy.packages import parts
from deploy.packages.tools import CHECKOUT, HERE, fresh, put, run, sha256

# The shared libraries, under the names by which the interpreter's modules load them.
_LIBRARIES = {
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
    folder: Path
    version: str
    parts: list[parts.Part]


def build(system: str, version: str, work: Path, cache: Path) -> Runtime:
    folder = fresh(work / "runtime")
    python, *others = conda = parts.conda_packages(system, cache)
    library = Path("Lib" if system == "windows" else "lib/python3.11")
    shutil.copytree(python.path / library, folder / library, ignore=_UNUSED)
    if system == "windows":
        _windows_programs(python.path, folder)
    else:
        put(python.path / "bin/python3.11", folder / "bin/python3", 0o755)
    for name in _LIBRARIES[system].split():
        found = next(path for part in (python, *others) for path in part.path.rglob(name))
        put(found, folder / ("" if system == "windows" else "lib") / name)
    for part in conda:
        for texts in part.path.glob("info/licenses"):  # SQLite is in the public domain.
            shutil.copytree(texts, folder / "licenses" / part.name)
    wheels = parts.wheels(system, fresh(work / "wheels"))
    _add_client(folder / library / "site-packages", wheels, version)
    if system == "linux":
        run("strip", folder / "bin/python3", *folder.rglob("lib-dynload/*.so"))
    # Users cannot write bytecode here, and a hook that had to compile would be many times slower.
    options = ("-q", "-j0", "--invalidation-mode=unchecked-hash", "-s", folder)
    run(parts.compiler(cache), "-m", "compileall", *options, folder / library)
    _seal(folder, version)
    return Runtime(folder, version, [*conda, *wheels])


def _windows_programs(python: Path, folder: Path) -> None:
    for name in ("python.exe", "pythonw.exe"):
        put(python / name, folder / name)
    shutil.copytree(python / "DLLs", folder / "DLLs", ignore=_UNUSED)
    options = ("-Os", "-s", "-Wall", "-Wextra", "-Werror", "-municode", "-static")
    source = HERE / "windows/launcher.c"
    run("x86_64-w64-mingw32-gcc", *options, source, "-o", folder / "launcher.exe")


def _add_client(site: Path, wheels: list[parts.Part], version: str) -> None:
    for part in wheels:
        with zipfile.ZipFile(part.path) as wheel:
            wheel.extractall(site)
    shutil.copytree(CHECKOUT / "agentclient", site / "agentclient", ignore=_UNUSED)
    stamp = site / "agentclient/__init__.py"
    stamp.write_text(re.sub(r'(?<=__version__ = ")[^"]*', version, stamp.read_text()))


def _seal(folder: Path, version: str) -> None:
    """BUILD names the contents, so that two builds of one version are told apart."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)
        if path.is_file():
            digest.update(f"{path.relative_to(folder)} {sha256(path)}\n".encode())
    (folder / "BUILD").write_text(f"{version}-{digest.hexdigest()[:10]}\n")
