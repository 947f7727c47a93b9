"""pydantic-ai's classes for UI messages and their chunks, as data."""

from typing import Any

from dragoman.toolkit import unpack_model


def unpack(value: Any) -> Any:
    is_own = any(".ui.vercel_ai" in cls.__module__ for cls in type(value).__mro__)
    return unpack_model(value, by_alias=True) if is_own else NotImplemented
