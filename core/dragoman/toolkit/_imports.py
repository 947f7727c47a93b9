"""Imports an optional package at the moment it is needed."""

import importlib
import re
from typing import Any

from .._model.errors import MissingDependencyError, one_line

_OF_AN_EXTRA = re.compile(r"""(([\w.-]+)[^;]*);\s*extra == ['"](.+)['"]""")


def require(module: str, package: str) -> Any:
    """Import `module`, or raise `MissingDependencyError` naming the `package` to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        is_absent = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(
            f"{error.name}."
        )
        state = "" if is_absent else ", which is installed but doesn't import"
        wanted = " ".join(f"'{requirement}'" for requirement in _requirements(package))
        raise MissingDependencyError(
            f"this needs the package {package}{state}: pip install {wanted} ({one_line(error)})",
            package=package,
        ) from error


def _requirements(package: str) -> list[str]:
    """Those of the smallest extra that has the package, since its pins are known to work."""
    import importlib_metadata

    try:
        lines = importlib_metadata.requires("dragoman") or []
    except importlib_metadata.PackageNotFoundError:
        return [package]
    found = [match for line in lines if (match := _OF_AN_EXTRA.fullmatch(line))]
    extras = [match[3] for match in found if match[2] == package.partition("[")[0]]
    groups = [[match[1].strip() for match in found if match[3] == extra] for extra in extras]
    return min(groups, key=len, default=[package])
