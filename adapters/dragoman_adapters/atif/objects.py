"""The classes of the package `atif`, both ways."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import require, unpack_model


def unpack(value: Any) -> Any:
    return unpack_model(value)


def build(data: Any, context: WriteContext) -> Any:
    return require("atif", "atif").Trajectory.model_validate(data)
