"""Walks a JSON Schema, and the values that it describes."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

UNIONS = ("allOf", "anyOf", "oneOf")
# The keywords whose schemas describe the same value as their parent does.
_BESIDE = (*UNIONS, "if", "then", "else", "not")
_ITEMS = ("items", "additionalItems", "unevaluatedItems", "contains")
_OTHER_KEYS = ("additionalProperties", "unevaluatedProperties")
_UNNAMED = frozenset({*_BESIDE, *_ITEMS, *_OTHER_KEYS, "prefixItems"})
_BY_PROPERTY = ("properties", "dependentSchemas", "dependentRequired", "dependencies")
_NAMED = frozenset({*_BY_PROPERTY, "patternProperties", "$defs", "definitions"})


def listed(value: Any) -> list[Any]:
    return value if type(value) is list else []


def properties_of(schema: Schema, keyword: str = "properties") -> Schema:
    properties = schema.get(keyword)
    return properties if type(properties) is dict else {}


def subschemas(schema: Any) -> Iterator[Schema]:
    """The schema and all that are inside it."""
    waiting = [schema]
    for each in waiting:
        if type(each) is list:
            waiting += each
        elif type(each) is dict:
            yield each
            for key, value in each.items():
                if key in _UNNAMED:
                    waiting.append(value)
                elif key in _NAMED and type(value) is dict:
                    waiting += value.values()


def rebuilt(schema: Any, change: Callable[[Schema, Schema], Schema]) -> Any:
    """Each subschema becomes `change(old, copy)`, where the copy's own subschemas are done."""
    if type(schema) is list:
        return [rebuilt(each, change) for each in schema]
    if type(schema) is not dict:
        return schema
    copy = dict(schema)
    for key, value in schema.items():
        if key in _UNNAMED:
            copy[key] = rebuilt(value, change)
        elif key in _NAMED and type(value) is dict:
            copy[key] = {name: rebuilt(inner, change) for name, inner in value.items()}
    return change(schema, copy)


def referred(schema: Schema, root: Schema) -> Any:
    """What the schema's `$ref` points to inside `root`, or None."""
    ref = schema.get("$ref")
    if type(ref) is not str or ref.partition("/")[0] != "#":
        return None
    found: Any = root
    for step in map(_unescaped, ref.split("/")[1:]):
        if type(found) is list:
            found = {str(index): item for index, item in enumerate(found)}
        found = found.get(step) if type(found) is dict else None
    return found


def _unescaped(step: str) -> str:
    return unquote(step).replace("~1", "/").replace("~0", "~")


def with_keys(root: Schema, new: Mapping[str, str]) -> Schema:
    """The schema with its properties renamed, wherever it mentions them."""

    def names(keys: Any) -> Any:
        if type(keys) is not list:
            return keys
        return [new.get(key, key) if type(key) is str else key for key in keys]

    def change(old: Schema, schema: Schema) -> Schema:
        for key, value in schema.items():
            if key in _BY_PROPERTY and type(value) is dict:
                schema[key] = {new.get(name, name): names(inner) for name, inner in value.items()}
            elif key in ("required", "propertyOrdering"):
                schema[key] = names(value)
            elif key in ("default", "const"):
                schema[key] = _renamed(value, [old], root, new)
            elif key in ("enum", "examples") and type(value) is list:
                schema[key] = [_renamed(item, [old], root, new) for item in value]
            elif key == "$ref" and type(value) is str:
                path = value.split("/")
                schema[key] = "/".join(
                    new.get(_unescaped(step), step) if before == "properties" else step
                    for before, step in zip(["", *path], path, strict=False)
                )
        return schema

    changed: Schema = rebuilt(root, change)
    return changed


def arguments_with_keys(root: Schema, new: Mapping[str, str], arguments: Schema) -> Schema:
    """The arguments with the keys renamed that the schema declares. Other keys are data."""
    changed: Schema = _renamed(arguments, [root], root, new)
    return changed


def _renamed(value: Any, schemas: list[Any], root: Schema, new: Mapping[str, str]) -> Any:
    if type(value) not in (dict, list) or not (schemas := _applying(schemas, root)):
        return value
    if type(value) is list:
        return [
            _renamed(item, _of_item(schemas, index), root, new) for index, item in enumerate(value)
        ]
    changed = {}
    for key, item in value.items():
        inner = [each["properties"][key] for each in schemas if key in properties_of(each)]
        name = new[key] if inner and key in new and new[key] not in value else key
        changed[name] = _renamed(item, inner or _of_other_keys(schemas), root, new)
    return changed


def _applying(schemas: list[Any], root: Schema) -> list[Schema]:
    """These schemas, with those that they refer to or combine. Each comes once: `$ref` may loop."""
    found: dict[int, Schema] = {}
    waiting = list(schemas)
    for each in waiting:
        if type(each) is list:
            waiting += each
        elif type(each) is dict and id(each) not in found:
            found[id(each)] = each
            waiting += [referred(each, root), *map(each.get, _BESIDE)]
            waiting += properties_of(each, "dependentSchemas").values()
    return list(found.values())


def _of_item(schemas: list[Schema], index: int) -> list[Any]:
    found: list[Any] = []
    for each in schemas:
        placed = listed(each.get("prefixItems") or each.get("items"))[index : index + 1]
        found += placed or [each[key] for key in _ITEMS if type(each.get(key)) is dict]
    return found


def _of_other_keys(schemas: list[Schema]) -> list[Any]:
    patterned = [[*properties_of(each, "patternProperties").values()] for each in schemas]
    return [*patterned, *[each.get(key) for each in schemas for key in _OTHER_KEYS]]
