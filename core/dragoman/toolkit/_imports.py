"""Imports an optional package at the moment it is needed."""

import importlib
from typing import Any

from .._errors import MissingDependencyError, one_line


def require(module: str, package: str) -> Any:
    """Import `module`, or raise `MissingDependencyError` naming the `package` to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingDependencyError(
            f"this needs the package {package}: pip install '{package}' ({one_line(error)})",
            package=package,
        ) from error
