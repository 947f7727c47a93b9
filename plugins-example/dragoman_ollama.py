"""Ollama's chat format: requests, lists of messages, responses and streams."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import AIMessage, Conversation, Match, Media, Reasoning, Text, ToolCall, ToolMessage
from dragoman.toolkit import Fields, attributes, media_bytes, message_class, steps


def read_parts(fields: Fields) -> list[dragoman.Part]:
    thinking, text = fields.take("thinking", str), fields.take("content", str)
    parts: list[dragoman.Part] = [Reasoning(thinking)] if thinking else []
    parts += [Text(text)] if text else []
    for index, image in enumerate(fields.take("images", list) or ()):
        if type(image) is not str:
            fields.fail("expected base64 or a file's path", f"images[{index}]")
        parts.append(Media("image", url=image) if "." in image else Media("image", data=image))
    for call in fields.each("tool_calls"):
        function, id = call.child("function"), call.take("id", str)
        name, arguments = function.need("name", str), function.need("arguments", dict)
        parts.append(ToolCall(name, id=id, arguments=arguments, extras=call.extras()))
    fields.refuse_strays()
    return parts


def read_message(fields: Fields) -> dragoman.Message:
    role, parts = fields.word("role", ("system", "user", "assistant", "tool")), read_parts(fields)
    fields.absent(content="")
    if role == "tool":
        name, id = fields.take("tool_name", str), fields.take("tool_call_id", str)
        return ToolMessage(parts, name=name, tool_call_id=id, extras=fields.extras())
    return message_class(role)(parts, role=role, extras=fields.extras())


def read_tool(tool: Fields) -> dragoman.Tool:
    tool.spelling("type")
    tool.absent(type="function")
    function = tool.child("function")
    name, text = function.need("name", str), function.take("description", str)
    schema = function.take("parameters", dict)
    return dragoman.Tool(name, description=text, parameters=schema, extras=tool.extras())


def read_response(chunks: list[Fields], context: dragoman.ReadContext) -> Conversation:
    parts: list[dragoman.Part] = []
    known: dict[str, Any] = {}
    for chunk in chunks:
        if error := chunk.take("error", str):
            context.note("problem", "stream-error", "Ollama reported an error", error)
            continue
        chunk.child("message").need("role", str)
        parts += read_parts(chunk.child("message"))
        known["model"], known["finish_reason"] = chunk.take("model", str), None
        if chunk.take("done", bool):
            stop = "tool_calls" if any(type(part) is ToolCall for part in parts) else "stop"
            reason = chunk.take("done_reason", str) or "stop"
            known["finish_reason"] = {"stop": stop, "length": "length"}.get(reason, "other")
            used, made = chunk.take("prompt_eval_count", int), chunk.take("eval_count", int)
            known["usage"] = dragoman.Usage(used, output_tokens=made) if used or made else None
    if not known.get("finish_reason"):
        context.note("problem", "stream-cut-off", "the stream ends before `done`")
    thinking = Reasoning("".join(part.text for part in parts if isinstance(part, Reasoning)))
    text = Text("".join(part.text for part in parts if isinstance(part, Text)))
    others = [part for part in parts if not isinstance(part, Reasoning | Text)]
    turn = AIMessage([part for part in (thinking, text) if part.text] + others, **known)
    aside = {"chunks": [rest for chunk in chunks if (rest := chunk.rest())]}
    return Conversation([turn], extras=chunks[-1].extras(aside=aside, derived=True))


def filled(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def write_image(image: Media, context: dragoman.WriteContext) -> str | bytes | None:
    if image.kind != "image" or image.data is None:
        return image.url if context.native and image.kind == "image" else None
    # The client would open a string that happens to name a file, so it gets bytes.
    return media_bytes(image) if context.objects else context.base64(image)


def write_call(call: ToolCall, context: dragoman.WriteContext) -> dict[str, Any]:
    if context.objects:  # The server takes ids, but the Python client leaves them out.
        context.omit(call, "id")
    function = {"name": call.name, "arguments": context.arguments(call)}
    return filled(id=not context.objects and call.id, function=function)


def write_message(message: dragoman.Message, context: dragoman.WriteContext) -> dict[str, Any]:
    role = "system" if message.role == "developer" and not context.native else message.role
    out = {"role": role, "content": context.text(message)} | filled(
        thinking="\n".join(context.blocks(message, {Reasoning: lambda part, _: part.text or None})),
        images=context.blocks(message, {Media: write_image}),
        tool_calls=context.blocks(message, {ToolCall: write_call}),
    )
    if isinstance(message, ToolMessage):
        context.take(message, "name")
        if context.objects:
            context.omit(message, "tool_call_id")
        out |= filled(
            tool_name=message.name, tool_call_id=not context.objects and message.tool_call_id
        )
    return context.restore(message, out)


def write_tool(tool: dragoman.Tool, context: dragoman.WriteContext) -> dict[str, Any]:
    function = filled(name=tool.name, description=tool.description, parameters=tool.parameters)
    return context.restore(tool, {"type": "function", "function": function})


class Ollama(dragoman.Adapter):
    name = "ollama"
    description = "Ollama's chat requests, responses and streams"
    shapes = ("request", "messages")
    holds = frozenset({"system", "tool-calls", "call-ids", "tools", "reasoning", "images"})
    steps = (steps.known_roles(), steps.pair_results(in_call_order=True, unanswered="keep"))
    packages = ("ollama",)

    def detect(self, sample: dragoman.Sample) -> Match | None:
        if {"message", "done"} <= sample.keys and "role" in sample.inner("message").keys:
            return Match(Match.MARKED, "a message beside done")
        history = sample.history("messages")
        if "ollama" in history.packages:
            return Match(Match.CERTAIN, "its message class")
        calls = history.inner("tool_calls")
        arguments = {type(call.get("arguments")) for call in calls.inner("function").items}
        content = {type(message.get("content")) for message in history.items}
        if "role" not in history.keys or "sender" in history.keys or str in arguments:
            return None
        if list in content or history.inner("images").items:
            return None
        if dict in arguments and ("tool_name" in history.keys or "type" not in calls.keys):
            # Swarm claims tool_name too, but its arguments are always text.
            return Match(Match.MARKED + 0.05, "calls whose arguments are objects")
        if history.keys & {"thinking", "images"} or sample.top & {"options", "keep_alive", "think"}:
            return Match(Match.MARKED, "thinking, images or its settings")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return type(record.get("done")) is bool and type(record.get("message")) is dict

    def unpack(self, value: Any) -> Any:
        fields = attributes(value, only_set=True, by_alias=True)
        return fields["value"] if type(value).__name__ == "Image" else fields

    def read(self, data: Any, context: dragoman.ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if items[0].data.get("message") or items[0].data.get("error"):
            ends = [n for n, item in enumerate(items[:-1], 1) if item.data.get("done")]
            for start, end in zip([0, *ends], [*ends, None], strict=True):
                yield read_response(items[start:end], context)
        elif items[0].data.get("messages") is None:
            yield Conversation([read_message(item) for item in items])
        else:
            for request in items:
                request.need("messages", list)
                messages = [read_message(item) for item in request.each("messages")]
                tools = [read_tool(item) for item in request.each("tools")]
                yield Conversation(messages, tools=tools, extras=request.extras())

    def write(self, conversation: Conversation, context: dragoman.WriteContext) -> Any:
        messages = [write_message(message, context) for message in conversation.messages]
        if context.shape == "messages":
            return messages
        tools = [write_tool(tool, context) for tool in conversation.tools]
        return context.restore(conversation, {"messages": messages} | filled(tools=tools))


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Ollama()]
