"""Hypothesis strategies: canonical conversations, Chat Completions documents, and damage."""

import copy
import itertools
import json

from hypothesis import strategies as st

import dragoman as d

text = st.text(max_size=12)
names = st.sampled_from(["count", "weigh", "bins.list", "Front Desk", "数える"])
ids = st.sampled_from(["c1", "c2", "call|3", "x" * 70])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | text
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=5,
)
objects = st.dictionaries(text, values, max_size=3)

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4+/83AAX0AviBAurMAAAAAElFTkSuQmCC"


@st.composite
def conversations(draw):
    """Returns a conversation in any state of repair, and the words that are each in it once."""
    words = []
    counter = itertools.count()

    def word():
        words.append(f"w{next(counter)}q")
        return words[-1]

    def maybe(make):
        return make() if draw(st.booleans()) else None

    def media():
        kind, suffix = draw(
            st.sampled_from([("image", "png"), ("document", "pdf"), ("audio", "wav")])
        )
        return draw(
            st.sampled_from(
                [
                    lambda: d.Media(kind, url=f"https://example.com/{word()}.{suffix}"),
                    lambda: d.Media(kind, file_id=word()),
                    lambda: d.Media("image", media_type="image/png", data=PNG),
                ]
            )
        )()

    def call():
        if draw(st.integers(0, 4)):
            return d.ToolCall(draw(names), id=draw(st.none() | ids), arguments={"q": word()})
        return d.ToolCall.from_json(draw(names), "{" + word(), id=draw(ids))

    said = [lambda: d.Text(word())] * 3 + [lambda: d.Text(" "), media]
    said.append(lambda: d.Unknown("elsewhere", data={"type": "x", "body": word()}))
    thought = [
        lambda: d.Reasoning(word(), signature=maybe(lambda: d.Signature("x", value=word()))),
        lambda: d.Refusal(word()),
        lambda: d.Text(word(), citations=[d.Citation(f"https://example.com/{word()}")]),
        lambda: d.ServerToolCall("search", id="s1", arguments={"q": word()}),
        *[call] * 5,
    ]

    def parts(makers):
        return [make() for make in draw(st.lists(st.sampled_from(makers), max_size=3))]

    def labels():
        extras = maybe(lambda: {"elsewhere": {"fields": {"k": word()}}}) or {}
        return {"name": maybe(word), "id": maybe(word), "extras": extras}

    makers = [
        lambda: d.SystemMessage(word(), role=draw(st.sampled_from(["system", "developer"]))),
        lambda: d.Message(word(), role="critic"),
        *[lambda: d.HumanMessage(parts(said), **labels())] * 2,
        *[lambda: d.AIMessage(parts(said + thought), model=maybe(word), **labels())] * 3,
        *[
            lambda: d.ToolMessage(
                parts(said), tool_call_id=draw(st.none() | ids), is_error=draw(st.booleans())
            )
        ]
        * 3,
    ]
    messages = [make() for make in draw(st.lists(st.sampled_from(makers), max_size=6))]
    tools = maybe(lambda: [d.Tool("count", description=word(), parameters={"type": "object"})])
    metadata = maybe(lambda: {"column": word()})
    return d.Conversation(messages, tools=tools or (), metadata=metadata or {}), words


def _with(required, **optional):
    required = {
        k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in required.items()
    }
    return st.fixed_dictionaries(required, optional={**optional, "x_vendor": values})


_urls = st.sampled_from(
    [f"data:image/png;base64,{PNG}", "data:image/png;base64,!", "https://a.b/c"]
)
_blocks = st.one_of(
    _with({"type": "text", "text": text}),
    _with({"type": "image_url", "image_url": _with({"url": _urls}, detail=text) | _urls}),
    _with({"type": "input_audio", "input_audio": _with({"data": text, "format": names})}),
    _with({"type": "file", "file": _with({}, file_data=_urls | text, file_id=text, filename=text)}),
    _with({"type": "refusal", "refusal": text}),
    _with({"type": "hologram"}),
)
_content = st.none() | text | st.lists(_blocks, max_size=3)
_arguments = text | objects.map(json.dumps) | objects | st.none()
_function = _with({"name": names}, arguments=_arguments)
_calls = _with(
    {"function": _function}, id=st.none() | ids, type=st.sampled_from(["function", None])
) | _with({"type": "custom", "id": ids, "custom": _with({"name": names, "input": text})})
_details = _with({"type": "reasoning.text"}, text=text, signature=text, format=text) | _with(
    {"type": "reasoning.encrypted", "data": text}
)
_cited = _with({"type": "url_citation", "url_citation": _with({"url": text}, title=text)})
_name = st.none() | names

chat_messages = st.lists(
    st.one_of(
        _with(
            {"role": st.sampled_from(["user", "system", "developer", "critic"])},
            content=_content,
            name=_name,
        ),
        _with(
            {"role": "assistant"},
            content=_content,
            name=_name,
            tool_calls=st.none() | st.lists(_calls, max_size=2),
            function_call=st.none() | _function,
            refusal=st.none() | text,
            reasoning=st.none() | text,
            reasoning_content=st.none() | text,
            reasoning_details=st.lists(_details, max_size=2),
            annotations=st.none() | st.lists(_cited, max_size=2),
            audio=st.none() | _with({"id": text}, transcript=text, data=text),
        ),
        _with({"role": "tool"}, tool_call_id=ids, content=_content | objects, name=_name),
        _with({"role": "function", "name": names, "content": st.none() | text}),
    ),
    max_size=5,
)
_tool = _with({"name": names}, description=st.none() | text, parameters=objects)
chat_requests = _with(
    {"messages": chat_messages},
    model=text,
    tools=st.lists(
        _with({"type": "function", "function": _tool}) | _with({"type": "web"}), max_size=3
    ),
    functions=st.lists(_tool, max_size=2),
)


def slots(value):
    """Every container in a document, with each of its keys."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


@st.composite
def damaged(draw, documents):
    """A document with up to three values removed or replaced."""
    document = copy.deepcopy(draw(documents))
    for _ in range(draw(st.integers(1, 3))):
        if places := list(slots(document)):
            parent, key = places[draw(st.integers(0, len(places) - 1))]
            if draw(st.booleans()):
                parent[key] = copy.deepcopy(draw(values))
            else:
                del parent[key]
    return document
