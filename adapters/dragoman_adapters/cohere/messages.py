"""Messages and their blocks, both ways."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Citation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import (
    Arguments,
    Content,
    Custom,
    Default,
    Fields,
    Key,
    Shape,
    Table,
    extras_for,
    from_text,
    media_from_url,
    media_url,
    read_role,
    take_if_string,
    to_text,
    without_nulls,
)

Object = dict[str, Any]


def _read_image(block: Fields, issuer: str) -> Media:
    block.ignore("type")
    url = block.child("image_url").need("url", str)
    return media_from_url(url, "image", extras=block.extras(block=True))


def _write_image(image: Media, context: WriteContext) -> Object | None:
    if image.kind != "image":
        return None
    return {"type": "image_url", "image_url": {"url": media_url(image, context)}}


def _read_document(block: Fields, issuer: str) -> Text:
    block.ignore("type")
    data = block.child("document").need("data", object)
    return Text(
        to_text(data), extras=block.extras(document="text" if type(data) is str else "data")
    )


def _write_document(text: Text, context: WriteContext) -> Object | None:
    if not (form := context.hints(text).get("document")):
        return None
    data = text.text if form == "text" else from_text(text.text, {"text": text.text})
    return {"type": "document", "document": {"data": data}}


def _takes(part: Part, message: Message, context: WriteContext) -> bool:
    return context.adapter.accepts(part, message, context)


_TEXT = {"type": "text", "text": Key("text", need=True)}
BLOCKS = Table(
    Custom(Text, {"type": "document"}, read=_read_document, write=_write_document),
    Shape(Text, _TEXT),
    Shape(Refusal, _TEXT, only="writing"),
    Shape(Reasoning, {"type": "thinking", "thinking": Key("text", need=True)}),
    Custom(Media, {"type": "image_url"}, read=_read_image, write=_write_image),
)
_FUNCTION = {"name": Key("name", need=True), "arguments": Arguments(text=True)}
CALLS = Table(
    Shape(ToolCall, {"id": Key("id"), "type": Default("function"), "function": _FUNCTION}),
    otherwise=lambda call, issuer: call.need("function", dict),
)


def read_turn(message: Fields, issuer: str = "") -> AIMessage:
    """The model's blocks, then its plan, then its calls."""
    message.ignore("role")
    is_list = type(message.data.get("content")) is list
    parts = [BLOCKS.read(block) for block in message.each("content")] if is_list else []
    if not is_list and (text := message.take("content", str)):
        parts = [Text(text)]
    if plan := message.take("tool_plan", str):
        parts.append(plan_of(plan, message.context.format))
    _add_citations(message, parts, bool(plan))
    calls = [CALLS.read(call) for call in message.each("tool_calls")]
    message.refuse_strays()
    message.absent(**({} if calls else {"content": ""}))
    return AIMessage(parts + calls, extras=message.extras(own=True, listed=is_list))


def plan_of(text: str, format: str) -> Text:
    return Text(text, extras=extras_for(format, hints={"plan": True}))


def _add_citations(message: Fields, parts: list[Any], has_plan: bool) -> None:
    """They stay in the extras if one is for thinking, or if their order couldn't be kept."""
    texts = [place for place, part in enumerate(parts) if isinstance(part, Text)]
    citations, places = message.each("citations"), []
    for cited in citations:
        kind, index = cited.data.get("type"), cited.data.get("content_index")
        if kind == "PLAN" and has_plan:
            places.append(texts[-1])
        elif kind in (None, "TEXT_CONTENT") and texts:
            places.append(texts[texts.index(index) if index in texts else 0])
    if len(places) < len(citations) or places != sorted(places):
        message.leave("citations", message.data["citations"])
        return
    for place, cited in zip(places, citations, strict=True):
        citations_so_far = parts[place].citations
        parts[place] = attrs.evolve(
            parts[place], citations=[*citations_so_far, read_citation(cited)]
        )


def read_citation(cited: Fields) -> Citation:
    """Its `text` repeats the words of the answer, and is no passage of the source."""
    cited.spelling("text", "type", "content_index")
    sources = cited.data.get("sources")
    first = sources[0] if type(sources) is list and sources else None
    found = first.get("document") or first.get("tool_output") if type(first) is dict else None
    source = Fields(found if type(found) is dict else {}, cited)
    return Citation(
        take_if_string(source, "url"),
        title=take_if_string(source, "title"),
        start=cited.take("start", int),
        end=cited.take("end", int),
        extras=cited.extras(own=True),
    )


def write_citations(text: Text, context: WriteContext) -> list[Object]:
    """Only its own: a citation names a document or a result by Cohere's id for it."""
    own = [cited for cited in text.citations if context.hints(cited).get("own")]
    if own and len(own) == len(text.citations):
        context.take(text, "citations")
    return [context.restore(c, without_nulls({"start": c.start, "end": c.end})) for c in own]


def write_turn(turn: AIMessage, context: WriteContext) -> Object:
    """From another format, the text beside calls is the plan."""
    hints, calls = context.hints(turn), CALLS.write_all(turn.tool_calls, context)
    plan: list[Any] = []
    said: list[Any] = []
    for part in turn.parts:
        is_plan = "plan" in context.hints(part) or (calls and not hints.get("own"))
        (plan if is_plan and isinstance(part, Text | Refusal) else said).append(part)
    content: Any = BLOCKS.write_all(said, context, _takes, turn)
    is_plain = len(content) == 1 and content[0].keys() == _TEXT.keys()
    if is_plain and not hints.get("listed") and context.shape != "response":
        content = content[0]["text"]
    for part in plan:
        context.take(part)
    texts = [part for part in said + plan if isinstance(part, Text)]
    written = {
        "content": content,
        "tool_plan": AIMessage(plan).text,
        "tool_calls": calls,
        "citations": [cited for text in texts for cited in write_citations(text, context)],
    }
    out = {"role": "assistant"} | {key: value for key, value in written.items() if value}
    if not (content or calls):
        out["content"] = [] if context.shape == "response" else ""
    return context.restore(turn, out)


def _read_respelt(message: Fields, issuer: str) -> Any:
    role = read_role(message, _ROLES)
    return MESSAGES.read(Fields(message.data | {"role": role}, message)) if role in _ROLES else None


_ROLES = ("system", "user", "assistant", "tool")
_CONTENT = Content(BLOCKS, takes=_takes)
MESSAGES = Table(
    Shape(SystemMessage, {"role": "system", "content": _CONTENT}),
    Shape(HumanMessage, {"role": "user", "content": _CONTENT}),
    Custom(AIMessage, {"role": "assistant"}, read=read_turn, write=write_turn),
    Shape(ToolMessage, {"role": "tool", "tool_call_id": Key("tool_call_id"), "content": _CONTENT}),
    Custom(None, read=_read_respelt),
    Shape(Message, {"role": Key("role", need=True), "content": _CONTENT}),
    tag="role",
)
