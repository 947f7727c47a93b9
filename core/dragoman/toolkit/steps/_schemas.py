"""Steps on the schemas of tools. They act in the shapes that have tools."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..._contract.adapter import Step
from ..._contract.renaming import Renaming
from ..._contract.write_context import WriteContext
from ..._model.json_text import to_text
from ..._model.messages import Conversation, Tool
from ..._model.node import Node
from ..._model.parts import Part, ToolCall
from ._edit import with_parts
from ._json_schema import (
    UNIONS,
    Schema,
    arguments_with_keys,
    listed,
    properties_of,
    rebuilt,
    referred,
    subschemas,
    with_keys,
)
from ._spelling import NameRule

_SHAPES = ("request", "batch", "training", "preference")


def property_keys(characters: str, *, max_length: int | None = None) -> Step:
    """Rewrite the keys of properties at any depth, alike in schemas and in calls.

    `reply_to` changes them back. `characters` is the inside of a regular expression's class.
    """
    spelling = NameRule(characters, max_length)

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        renamers: dict[str, Callable[[Schema], Schema]] = {}

        def mended(tool: Tool, schema: Schema) -> Tool:
            if not (new := _legal_keys(schema, spelling)):
                return tool
            keys = ", ".join(map(repr, new))
            problem = f"{context.adapter.name} forbids the keys {keys} of the tool {tool.name!r}"
            remedy = f"rename them to {', '.join(map(repr, new.values()))}"
            if not context.fault("schema-illegal", problem, remedy, new, at=tool):
                return tool
            sent, old = with_keys(schema, new), {name: key for key, name in new.items()}
            renamers[tool.name] = partial(arguments_with_keys, schema, new)
            # A copy, since the caller may edit the request that holds `sent`.
            back = partial(arguments_with_keys, with_keys(schema, new), old)
            context.renamed(Renaming(tool.name, name=tool.name, arguments=back))
            return context.evolve(tool, parameters=sent)

        def renamed(part: Part) -> Part:
            if type(part) is not ToolCall or part.name not in renamers or not part.arguments:
                return part
            arguments = renamers[part.name](part.arguments)
            if arguments == part.arguments:
                return part
            return context.evolve(part, arguments=arguments, raw_arguments=None)

        conversation = _with_tools(conversation, mended, context)
        return with_parts(conversation, renamed, context) if renamers else conversation

    return step


def _legal_keys(schema: Schema, spelling: NameRule) -> dict[str, str]:
    keys = [
        key for each in subschemas(schema) if "properties" in each for key in properties_of(each)
    ]
    new: dict[str, str] = {}
    for key in keys:
        if type(key) is str and not spelling.legal(key) and key not in new:
            new[key] = spelling.respell(key, {*keys, *new.values()})
    return new


def root_unions() -> Step:
    """Make one object of a schema that has `anyOf`, `oneOf` or `allOf` at its root.

    The object has the properties of all branches. Its description says which go together.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        def mended(tool: Tool, schema: Schema) -> Tool:
            if schema.keys().isdisjoint(UNIONS):
                return tool
            unions = " and ".join(key for key in UNIONS if key in schema)
            problem = f"{context.adapter.name} refuses {unions} at the root of {tool.name!r}"
            remedy = "merge the branches into one object"
            if not context.fault("schema-illegal", problem, remedy, schema, at=tool):
                return tool
            context.omit(tool, "strict")  # The merged schema allows more than the tool takes.
            return context.evolve(tool, parameters=_merged(schema), strict=None)

        return _with_tools(conversation, mended, context)

    return step


def _merged(root: Schema) -> Schema:
    def inlined(old: Schema, schema: Schema) -> Schema:
        """A reference into a branch needs another place to point to."""
        ref = old.get("$ref")
        if type(ref) is str and ref.startswith(tuple(f"#/{key}/" for key in UNIONS)):
            moved.add(ref.split("/")[1])
            schema["$ref"] = f"#/$defs/branches{ref[1:]}"
        return schema

    moved: set[str] = set()
    root = rebuilt(root, inlined)
    if moved:
        branches = {key: root[key] for key in UNIONS if key in moved and key in root}
        root["$defs"] = properties_of(root, "$defs") | {"branches": branches}
    return {**_flat(root, root, ()), "type": "object"}


def _flat(schema: Any, root: Schema, outer: tuple[int, ...]) -> Schema:
    if type(schema) is not dict or id(schema) in outer:
        return {}
    flatten = partial(_flat, root=root, outer=(*outer, id(schema)))
    flat = {key: value for key, value in schema.items() if key not in (*UNIONS, "$ref")}
    parts = [flat, flatten(referred(schema, root)), *map(flatten, listed(schema.get("allOf")))]
    for key in ("anyOf", "oneOf"):
        branches = [flatten(each) for each in listed(schema.get(key))]
        if objects := [each for each in branches if each.get("type") != "null"]:
            parts.append(_either(objects))
    said = [text for part in parts if type(text := part.get("description")) is str]
    joined = {
        "properties": _combined(parts, "allOf"),
        "required": list(dict.fromkeys(key for part in parts for key in _required(part))),
        "description": "\n".join(dict.fromkeys(said)),
    }
    return flat | {key: value for key, value in joined.items() if value or key == "properties"}


def _either(branches: list[Schema]) -> Schema:
    if len(branches) == 1:
        return branches[0]
    required = [key for key in _required(branches[0]) if all(key in _required(b) for b in branches)]
    forms = "; or ".join(map(_form, branches))
    return {
        "properties": _combined(branches, "anyOf"),
        "required": required,
        "description": f"Give one of these sets of arguments: {forms}.",
    }


def _form(branch: Schema) -> str:
    """A branch in words, such as `kind="box", size (optional)`."""
    properties, required, words = properties_of(branch), _required(branch), []
    for key in dict.fromkeys([*properties, *required]):
        inner = properties[key] if type(properties.get(key)) is dict else {}
        values = [inner["const"]] if "const" in inner else listed(inner.get("enum"))
        fixed = f"={to_text(values[0])}" if len(values) == 1 else ""
        words.append(f"{key}{fixed}{'' if key in required else ' (optional)'}")
    about = f" ({branch['description']})" if branch.get("description") else ""
    return (", ".join(words) or "none") + about


def _required(schema: Schema) -> list[str]:
    return [key for key in listed(schema.get("required")) if type(key) is str]


def _combined(schemas: list[Schema], union: str) -> Schema:
    """The properties of all. One that they describe differently gets a union of its own."""
    found: dict[str, list[Any]] = {}
    for schema in schemas:
        for key, inner in properties_of(schema).items():
            if inner not in found.setdefault(key, []):
                found[key].append(inner)
    return {key: kinds[0] if len(kinds) == 1 else {union: kinds} for key, kinds in found.items()}


def object_properties() -> Step:
    """Give `properties` to an object without them: at the root, and at any depth if `strict`."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        def mended(tool: Tool, schema: Schema) -> Tool:
            if not any(map(_lacks_properties, subschemas(schema) if tool.strict else (schema,))):
                return tool
            problem = f"the tool {tool.name!r} has an object without properties"
            if not context.fault("schema-illegal", problem, "add empty ones", schema, at=tool):
                return tool
            filled = rebuilt(schema, _filled) if tool.strict else _filled(schema, schema)
            return context.evolve(tool, parameters=filled)

        return _with_tools(conversation, mended, context)

    return step


def _lacks_properties(schema: Schema) -> bool:
    return (
        schema.get("type") == "object"
        and schema.get("properties") is None
        and schema.keys().isdisjoint(("$ref", *UNIONS))
    )


def _filled(old: Schema, schema: Schema) -> Schema:
    return {**schema, "properties": {}} if _lacks_properties(old) else schema


def strict_schemas() -> Step:
    """Turn `strict` off for a schema with an optional property or an open object."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        def loosens(whose: str, at: Node, field: str) -> bool:
            problem = f"{whose} is strict, but has an optional property or an open object"
            if not context.fault("schema-illegal", problem, "turn strict off", field, at=at):
                return False
            context.take(at, field)
            return True

        def mended(tool: Tool, schema: Schema) -> Tool:
            is_illegal = tool.strict and not _is_closed(schema)
            if is_illegal and loosens(f"the tool {tool.name!r}", tool, "strict"):
                return context.evolve(tool, strict=False)
            return tool

        settings = conversation.settings
        if (
            settings
            and settings.output_strict
            and context.shape in _SHAPES
            and not _is_closed(settings.output_schema)
            and loosens("the output schema", settings, "output_strict")
        ):
            settings = context.evolve(settings, output_strict=False)
            conversation = context.evolve(conversation, settings=settings)
        return _with_tools(conversation, mended, context)

    return step


def _is_closed(schema: Schema | None) -> bool:
    return all(
        each.get("additionalProperties") is False
        and properties_of(each).keys() <= {*_required(each)}
        for each in subschemas(schema)
        if each.get("type") == "object" or "properties" in each
    )


def _with_tools(
    conversation: Conversation, mended: Callable[[Tool, Schema], Tool], context: WriteContext
) -> Conversation:
    if not conversation.tools or context.shape not in _SHAPES:
        return conversation
    old = conversation.tools
    tools = [mended(tool, tool.parameters) if tool.parameters else tool for tool in old]
    is_same = all(new is tool for new, tool in zip(tools, old, strict=True))
    return conversation if is_same else context.evolve(conversation, tools=tools)
