"""Looks into live objects without importing their packages."""

import dataclasses
from typing import Any

import attrs


def attributes(value: Any, *, only_set: bool = False, by_alias: bool = False) -> dict[str, Any]:
    """A live object's fields, one level deep: a pydantic model's, a dataclass's, or any other's.

    `only_set` and `by_alias` mean what pydantic's `exclude_unset` and `by_alias` do.
    """
    cls = type(value)
    if is_model(cls):
        held, given = value.__dict__, value.__pydantic_fields_set__ if only_set else value.__dict__
        found = {
            (by_alias and field.alias) or name: held[name]
            for name, field in cls.model_fields.items()
            if name in given and name in held and not field.exclude
        }
        return found | extra if (extra := value.__pydantic_extra__) else found
    if dataclasses.is_dataclass(cls):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(cls)}
    if attrs.has(cls):
        return {field.name: getattr(value, field.name) for field in attrs.fields(cls)}
    return {name: item for name, item in vars(value).items() if not name.startswith("_")}


def class_names(value: object) -> set[str]:
    """The names of a live object's class and of its bases."""
    return {cls.__name__ for cls in type(value).__mro__}


def is_model(cls: type) -> bool:
    return hasattr(cls, "__pydantic_fields_set__") and hasattr(cls, "model_fields")
