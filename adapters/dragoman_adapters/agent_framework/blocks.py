"""The items of a message's `contents`, both ways. Results are in `results`."""

from collections.abc import Callable
from typing import Any

from dragoman import (
    Citation,
    Media,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Signature,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    from_text,
    media_from_url,
    media_kind,
    media_type_of,
    media_url,
    tool_call,
    without_nulls,
)

# For each kind of tool that a provider runs: the keys of its id, its input and its output.
_HOSTED = {
    "mcp_server": ("call_id", "arguments", "output"),
    "search": ("call_id", "arguments", "result"),
    "code_interpreter": ("call_id", "inputs", "outputs"),
    "shell": ("call_id", "commands", "outputs"),
    "image_generation": ("image_id", "arguments", "outputs"),
}
_ANY_TYPE = {"image": "image/*", "audio": "audio/*", "video": "video/*"}


def read_block(content: Fields) -> Part:
    kind = content.need("type", str)
    if kind == "error":
        problem = "the service reported an error"
        content.context.note("problem", "stream-error", problem, content.data)
    if kind not in _READERS:
        return content.unknown()
    content.absent(additional_properties={})
    return _READERS[kind](content)


def _read_text(content: Fields) -> Part:
    text = content.need("text", str)
    properties = content.data.get("additional_properties")
    if type(properties) is dict and properties.get("model_output_kind") == "refusal":
        content.child("additional_properties").ignore("model_output_kind")
        return Refusal(text, extras=content.extras())
    notes = content.data.get("annotations")
    citations = []
    if type(notes) is list and all(type(n) is dict and n.get("type") == "citation" for n in notes):
        citations = [_read_citation(note) for note in content.each("annotations")]
    return Text(text, citations=citations, extras=content.extras())


def _read_citation(note: Fields) -> Citation:
    note.ignore("type")
    start = end = None
    match note.data.get("annotated_regions"), note.data.get("annotated_regions_coordinate_space"):
        case [{"type": "text_span", "start_index": int(), "end_index": int()} as span], space:
            if len(span) == 3 and space != "source":
                start, end = span["start_index"], span["end_index"]
                note.ignore("annotated_regions")
    return Citation(
        note.take("url", str),
        title=note.take("title", str),
        text=note.take("snippet", str),
        start=start,
        end=end,
        extras=note.extras(),
    )


def _read_reasoning(content: Fields) -> Part:
    text, protected = content.take("text", str), content.take("protected_data", str)
    # The framework doesn't record who issued the data. Only OpenAI's ids give it away.
    is_openais = str(content.data.get("id")).startswith("rs_")
    issuer = "openai" if is_openais else content.context.format
    signature = Signature(issuer, value=protected) if protected else None
    return Reasoning(text or "", signature=signature, extras=content.extras(reasoning=True))


def _read_media(content: Fields) -> Part:
    kind = content.data["type"]
    media_type, filename = content.take("media_type", str), content.take("name", str)
    known: dict[str, Any] = {"filename": filename}
    if media_type and not media_type.endswith("/*"):
        known["media_type"] = media_type
    elif media_type:
        content.leave("media_type", media_type)
        content.spelling("media_type")
    if kind == "hosted_file":
        file_id = content.need("file_id", str)
        return Media(
            media_kind(media_type), file_id=file_id, **known, extras=content.extras(type=kind)
        )
    uri = content.need("uri", str)
    inline_type = media_from_url(uri).media_type
    two_types = bool(inline_type) and inline_type != media_type
    if two_types and "media_type" in content.data:
        content.leave("media_type", media_type)
    extras = content.extras(type=kind, inline=bool(inline_type), two_types=two_types)
    guessed = media_type or inline_type or media_type_of(Media("document", url=uri))
    return media_from_url(uri, media_kind(guessed), **known, extras=extras)


def _read_call(content: Fields) -> Part:
    name, id = content.need("name", str), content.take("call_id", str)
    if content.data.get("hosted") is True:
        content.ignore("hosted")
        return _read_hosted_input(content, "function_call", name, id, "arguments")
    content.take("hosted", bool)
    content.absent(hosted=False)
    arguments = content.take("arguments", object)
    is_text = type(arguments) is str
    extras = content.extras(
        parsed=arguments is not None and not is_text, no_arguments=arguments is None, no_id=not id
    )
    return tool_call(name, id, arguments, extras=extras)


def _read_computer_call(content: Fields) -> Part:
    id, actions = content.take("call_id", str), content.need("actions", list)
    extras = content.extras(computer=True)
    return ToolCall("computer", id=id, arguments={"actions": actions}, extras=extras)


def _read_hosted_call(content: Fields) -> Part:
    kind = content.data["type"].removesuffix("_tool_call")
    id_key, key, _ = _HOSTED[kind]
    name, id = content.take("tool_name", str), content.take(id_key, str)
    content.absent(tool_name=kind)
    return _read_hosted_input(content, kind, name or kind, id, key)


def _read_hosted_input(content: Fields, kind: str, name: str, id: str | None, key: str) -> Part:
    arguments, inner = content.take(key, object), None
    if kind == "code_interpreter" and (code := _bare_text(arguments)) is not None:
        arguments, inner = {"code": code}, "code"
    elif kind in ("code_interpreter", "shell") and type(arguments) is list and arguments:
        arguments, inner = {key: arguments}, key
    extras = content.extras(hosted=kind, inner=inner)
    return ServerToolCall(name, id=id, arguments=arguments, extras=extras)


def _bare_text(items: Any) -> str | None:
    """The words of a list that holds one text and nothing else."""
    match items:
        case [{"text": str(text)}] if items == _as_items(text):
            return text
    return None


def _as_items(value: Any) -> Any:
    return [content("text", text=value)] if type(value) is str else value


def _read_hosted_result(content: Fields) -> Part:
    kind = content.data["type"].removesuffix("_tool_result")
    id_key, _, key = _HOSTED[kind]
    output = content.take(key, object)
    text = _bare_text(output)
    return ServerToolResult(
        output if text is None else text,
        tool_call_id=content.take(id_key, str),
        name=content.take("tool_name", str),
        extras=content.extras(hosted=kind, items=text is not None),
    )


def read_hosted_function_result(content: Fields) -> Part:
    """The result of a `function_call` that the provider ran."""
    content.ignore("type")
    content.absent(additional_properties={})
    id = content.take("call_id", str)
    output: Any = {
        key: content.take(key, object) for key in ("result", "items") if key in content.data
    }
    is_error = content.data.get("exception") is not None
    text = _bare_text(output.get("items"))
    is_text = text is not None and text == output.get("result")
    is_bare = is_text or list(output) == ["result"]
    output = output["result"] if is_bare else output
    extras = content.extras(hosted="function_call", bare=is_bare, items=is_text)
    return ServerToolResult(output, tool_call_id=id, is_error=is_error, extras=extras)


_READERS: dict[str, Callable[[Fields], Part]] = {
    "text": _read_text,
    "text_reasoning": _read_reasoning,
    "data": _read_media,
    "uri": _read_media,
    "hosted_file": _read_media,
    "function_call": _read_call,
    "computer_tool_call": _read_computer_call,
    **{f"{kind}_tool_call": _read_hosted_call for kind in _HOSTED},
    **{f"{kind}_tool_result": _read_hosted_result for kind in _HOSTED},
}


def content(kind: str, **fields: Any) -> dict[str, Any]:
    """As `Content.to_dict()` spells it, which leaves out what is None."""
    given = without_nulls(fields)
    return {"type": kind, **given, "additional_properties": {}}


def _write_text(part: Text, context: WriteContext) -> dict[str, Any]:
    notes = [_write_citation(citation, context) for citation in part.citations]
    return content("text", text=part.text, annotations=notes or None)


def _write_citation(citation: Citation, context: WriteContext) -> dict[str, Any]:
    given = {"url": citation.url, "title": citation.title, "snippet": citation.text}
    note: dict[str, Any] = {"type": "citation"}
    note |= without_nulls(given)
    span = {"start_index": citation.start, "end_index": citation.end}
    if span := without_nulls(span):
        note["annotated_regions"] = [{"type": "text_span", **span}]
    return context.restore(citation, note)


def _write_refusal(part: Refusal, context: WriteContext) -> dict[str, Any]:
    marked = {"additional_properties": {"model_output_kind": "refusal"}}
    return content("text", text=part.text) | marked


def _write_reasoning(part: Reasoning, context: WriteContext) -> dict[str, Any] | None:
    is_own = context.format in part.extras
    if not (part.text or is_own):
        return None
    protected = context.signature(part) if is_own else None
    return content("text_reasoning", text=part.text or None, protected_data=protected)


def _write_media(media: Media, context: WriteContext) -> dict[str, Any] | None:
    hints = context.hints(media)
    media_type = media.media_type
    if "type" not in hints:  # Its clients tell the kind by the type alone.
        media_type = media_type_of(media) or _ANY_TYPE.get(media.kind)
    if media.data is not None:
        media_type = media_type or "application/octet-stream"
        kind, uri = "data", media_url(media, context, media_type)
    elif media.url is not None:
        kind, uri = "uri", media.url
    elif media.file_id is not None:
        return content(
            "hosted_file", file_id=media.file_id, media_type=media_type, name=media.filename
        )
    else:
        return None
    if hints.get("type") in ("data", "uri") and hints.get("inline", False) == (kind == "data"):
        kind = hints["type"]
    media_type = None if hints.get("two_types") else media_type
    return content(kind, uri=uri, media_type=media_type, name=media.filename)


def _write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(call)
    given = call.arguments or {}
    if hints.get("computer") and len(given) == 1 and type(given.get("actions")) is list:
        return content("computer_tool_call", call_id=call.id, **context.arguments(call))
    arguments: Any = context.arguments_text(call)
    if hints.get("parsed"):
        arguments = from_text(arguments, arguments) if call.arguments is None else call.arguments
    elif hints.get("no_arguments") and not call.arguments:
        arguments = None
    return content(
        "function_call", call_id=call.id, name=call.name, arguments=arguments, hosted=False
    )


def _write_hosted_call(call: ServerToolCall, context: WriteContext) -> dict[str, Any] | None:
    kind = context.hints(call).get("hosted")
    if kind == "function_call":
        return content(kind, call_id=call.id, name=call.name, arguments=call.arguments, hosted=True)
    if kind not in _HOSTED:
        return None
    id_key, key, _ = _HOSTED[kind]
    given, inner = call.arguments, context.hints(call).get("inner")
    if type(given) is dict and list(given) == [inner]:
        given = _as_items(given[inner])
    return content(f"{kind}_tool_call", tool_name=call.name, **{id_key: call.id, key: given})


def _write_hosted_result(result: ServerToolResult, context: WriteContext) -> dict[str, Any] | None:
    hints = context.hints(result)
    kind, id = hints.get("hosted"), result.tool_call_id
    items = _as_items(result.output) if "items" in hints else result.output
    if kind == "function_call":
        is_whole = type(result.output) is dict and result.output.keys() <= {"result", "items"}
        output = result.output if is_whole and "bare" not in hints else {"result": result.output}
        if items is not result.output:
            output["items"] = items
        return content("function_result", call_id=id, **output)
    if kind not in _HOSTED:
        return None
    id_key, _, key = _HOSTED[kind]
    return content(f"{kind}_tool_result", tool_name=result.name, **{id_key: id, key: items})


RESULT_WRITERS: dict[type, Callable[[Any, WriteContext], Any]] = {
    Text: _write_text,
    Refusal: _write_refusal,
    Media: _write_media,
}
WRITERS: dict[type, Callable[[Any, WriteContext], Any]] = {
    **RESULT_WRITERS,
    Reasoning: _write_reasoning,
    ToolCall: _write_call,
    ServerToolCall: _write_hosted_call,
    ServerToolResult: _write_hosted_result,
}
