"""Ollama's chat format: requests, lists of messages, responses and streams."""

from typing import Any

import dragoman
from dragoman import Conversation, Match, Media, Reasoning, Text, ToolCall, ToolMessage, toolkit
from dragoman.toolkit import Arguments, Default, Document, Fields, Key, Shape, Table, steps


def sent_id(node: ToolCall | ToolMessage, context: dragoman.WriteContext) -> str | None:
    field = "id" if isinstance(node, ToolCall) else "tool_call_id"
    if context.objects:  # The server takes ids, but the Python client leaves them out.
        context.omit(node, field)
    return None if context.objects else getattr(node, field)


NAME = Key("name", need=True)
CALL = {"function": {"name": NAME, "arguments": Arguments()}, "id": Key("id", write=sent_id)}
FUNCTION = {"name": NAME, "description": Key("description"), "parameters": Key("parameters", dict)}
TOOL = {"type": Default("function"), "function": FUNCTION}
# An object that has no `function` fits no row, and is refused.
CALLS = Table(Shape(ToolCall, CALL), otherwise=lambda call, _: call.need("function", dict))
TOOLS = Table(Shape(dragoman.Tool, TOOL), otherwise=lambda tool, _: tool.need("function", dict))


def read_parts(fields: Fields) -> list[dragoman.Part]:
    thinking, text = fields.take("thinking", str), fields.take("content", str)
    parts: list[dragoman.Part] = [Reasoning(thinking)] if thinking else []
    parts += [Text(text)] if text else []
    for index, image in enumerate(fields.take("images", list) or ()):
        if type(image) is not str:
            fields.fail("expected base64 or a file's path", f"images[{index}]")
        parts.append(Media("image", url=image) if "." in image else Media("image", data=image))
    parts += map(CALLS.read, fields.each("tool_calls"))
    fields.refuse_strays()
    return parts


def read_message(fields: Fields) -> dragoman.Message:
    role, parts = fields.word("role", ("system", "user", "assistant", "tool")), read_parts(fields)
    fields.absent(content="")
    if role == "tool":
        name, id = fields.take("tool_name", str), fields.take("tool_call_id", str)
        return ToolMessage(parts, name=name, tool_call_id=id, extras=fields.extras())
    return toolkit.message_class(role)(parts, role=role, extras=fields.extras())


def read_history(data: Any, context: dragoman.ReadContext) -> Conversation:
    return Conversation(map(read_message, context.each(data)))


def read_request(data: Any, context: dragoman.ReadContext) -> Conversation:
    request = Fields(data, context)
    request.need("messages", list)
    messages = [read_message(item) for item in request.each("messages")]
    tools = TOOLS.read_all(request.take("tools", list) or (), context, "tools")
    return Conversation(messages, tools=tools, extras=request.extras())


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
    turn = dragoman.AIMessage([part for part in (thinking, text) if part.text] + others, **known)
    aside = {"chunks": [rest for chunk in chunks if (rest := chunk.rest())]}
    return Conversation([turn], extras=chunks[-1].extras(aside=aside, derived=True))


def read_stream(data: Any, context: dragoman.ReadContext) -> list[Conversation]:
    chunks = context.each(data)
    ends = [n for n, chunk in enumerate(chunks[:-1], 1) if chunk.data.get("done")]
    bounds = zip([0, *ends], [*ends, None], strict=True)
    return [read_response(chunks[start:end], context) for start, end in bounds]


def filled(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def write_image(image: Media, context: dragoman.WriteContext) -> str | bytes | None:
    if image.kind != "image" or image.data is None:
        return image.url if context.native and image.kind == "image" else None
    # The client would open a string that happens to name a file, so it gets bytes.
    return toolkit.media_bytes(image) if context.objects else context.base64(image)


def write_message(message: dragoman.Message, context: dragoman.WriteContext) -> dict[str, Any]:
    role = "system" if message.role == "developer" and not context.native else message.role
    out = {"role": role, "content": context.text(message)} | filled(
        thinking="\n".join(context.blocks(message, {Reasoning: lambda part, _: part.text or None})),
        images=context.blocks(message, {Media: write_image}),
        tool_calls=CALLS.write_all(message.parts, context),
    )
    if isinstance(message, ToolMessage):
        context.take(message, "name")
        out |= filled(tool_name=message.name, tool_call_id=sent_id(message, context))
    return context.restore(message, out)


def has_message(sample: dragoman.Sample) -> bool:
    return "role" in sample.inner("message").keys


def judge(sample: dragoman.Sample) -> Match | None:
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


class Ollama(dragoman.Adapter):
    name = "ollama"
    description = "Ollama's chat requests, responses and streams"
    shapes = ("request", "messages")
    holds = frozenset({"system", "tool-calls", "call-ids", "tools", "reasoning", "images"})
    steps = (steps.known_roles(), steps.pair_results(in_call_order=True, unanswered="keep"))
    packages = ("ollama",)
    documents = (
        Document("stream", read_stream, keys=["done"], when=has_message, lines=True),
        Document("request", read_request, keys=["messages"], match=judge),
        Document("history", read_history, keys=["role"], match=judge),
    )

    def unpack(self, value: Any) -> Any:
        fields = toolkit.attributes(value, only_set=True, by_alias=True)
        return fields["value"] if type(value).__name__ == "Image" else fields

    def write(self, conversation: Conversation, context: dragoman.WriteContext) -> Any:
        messages = [write_message(message, context) for message in conversation.messages]
        if context.shape == "messages":
            return messages
        tools = TOOLS.write_all(conversation.tools, context)
        return context.restore(conversation, {"messages": messages} | filled(tools=tools))


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Ollama()]
