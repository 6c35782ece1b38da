"""The software bill of materials of a package."""

from pathlib import Path
from typing import Any

from deploy.packages.dependencies import Dependency
from deploy.packages.tools import sha256


def cyclonedx(package: Path, version: str, dependencies: list[Dependency]) -> dict[str, Any]:
    """Return the package's SBOM in CycloneDX 1.5."""

    def component(kind: str, name: str, version: str, digest: str) -> dict[str, Any]:
        hashes = [{"alg": "SHA-256", "content": digest}]
        return {"type": kind, "name": name, "version": version, "hashes": hashes}

    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {"component": component("application", package.name, version, sha256(package))},
        "components": [
            component("library", each.name, each.version, each.sha256)
            | {"purl": each.purl, "licenses": [{"license": {"name": each.licence}}]}
            for each in dependencies
        ],
    }
