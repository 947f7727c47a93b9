import asyncio
import base64
import dataclasses
import json

import attrs
import pytest
from tests.support.run import (
    ANSWER,
    CALLS,
    QUESTION,
    RUN,
    STOCK,
    SYSTEM,
    calls_of,
    chat_model,
    count_stock,
    texts_of,
)
from tests.support.scoring import ragas_score
from tests.support.server import serve

import dragoman
from dragoman import (
    AIMessage,
    Citation,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Signature,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.testing import AdapterTests

PNG = b"\x89PNG\r\n\x1a\n\xfb\xff\xfe\xfb\xff\xfe"
IMAGE = {"kind": "binary", "media_type": "image/png", "data": base64.b64encode(PNG).decode()}


def request(*parts, **fields):
    return {"parts": list(parts), "kind": "request", **fields}


def response(*parts, **fields):
    return {"parts": list(parts), "kind": "response", **fields}


def part(kind, content=None, **fields):
    return {"part_kind": kind, **({} if content is None else {"content": content}), **fields}


def call(id, args, name="locate", **fields):
    return part("tool-call", tool_name=name, tool_call_id=id, args=args, **fields)


def returned(id, content, name="locate", kind="tool-return", **fields):
    return part(kind, content, tool_name=name, tool_call_id=id, **fields)


TOOLS = [
    request(
        part("system-prompt", "Be brief.", timestamp="2026-01-01T00:00:00Z", dynamic_ref=None),
        part("user-prompt", "Where are the crates?"),
        instructions="Use the tools.",
        run_id="r1",
    ),
    response(
        part("thinking", "Four look-ups.", signature="c2ln", provider_name="anthropic"),
        part("thinking", "", id="redacted_thinking", signature="aGlk", provider_name="anthropic"),
        part("text", "Looking."),
        call("a", {"crate": 1}),
        call("b", '{"crate":2}'),
        call("c", '{"crate": '),
        call("d", None),
        usage={"input_tokens": 9, "output_tokens": 4, "cache_read_tokens": 0, "details": {}},
        model_name="claude-sonnet-4-5",
        finish_reason="tool_call",
        state="complete",
    ),
    request(
        returned("a", {"aisle": 3}, outcome="success"),
        returned("b", ["A photo:", IMAGE, {"aisle": 4}, None]),
        returned(
            "c",
            [{"type": "json_invalid", "loc": [], "msg": "EOF", "input": "{"}],
            kind="retry-prompt",
        ),
        returned("d", "Not allowed.", outcome="denied"),
        instructions="Answer now.",
    ),
    response(part("text", "Aisles 3 and 4.")),
    request(part("retry-prompt", "Say it as a list.")),
    response(part("text", "3, 4"), usage={"request_tokens": 3, "response_tokens": 1}),
]
MEDIA = [
    request(
        part("tool-availability-delta", tools_added=["locate"]),
        part(
            "user-prompt",
            [
                "What are these?",
                IMAGE,
                {"kind": "cache-point", "ttl": "5m"},
                {"kind": "text-content", "content": "A label.", "metadata": {"n": 1}},
                {"kind": "document-url", "url": "https://example.com/a.pdf", "media_type": None},
                {"kind": "image-url", "url": f"data:image/png;base64,{IMAGE['data']}"},
                {"kind": "uploaded-file", "file_id": "file-1", "provider_name": "openai"},
            ],
        ),
        part(
            "speech",
            speaker="user",
            transcript="And this?",
            audio={**IMAGE, "media_type": "audio/wav"},
        ),
        part("capability-load-delta", loaded=["maps"]),
    ),
    response(
        part("builtin-tool-call", tool_name="web_search", tool_call_id="s", args={"q": "crates"}),
        returned("s", [{"url": "https://example.com"}], "web_search", "builtin-tool-return"),
        part(
            "text",
            "Crates.",
            provider_details={"thought_signature": "c2ln", "phase": "final"},
            citations=[
                {
                    "sources": [
                        {"kind": "web", "url": "https://example.com", "excerpts": ["one", "two"]},
                        {"kind": "document", "document_id": "d1", "title": "Crates"},
                    ],
                    "anchor": {"kind": "content", "start": 0, "end": 6},
                }
            ],
        ),
        part("file", IMAGE, id="f1"),
        part("compaction", "Earlier, crates."),
    ),
]
STRUCTURED = [
    request(part("user-prompt", "Count."), instructions="Be exact."),
    response(call("o1", '{"count":"many"}', "final_result", tool_kind="output")),
    request(
        returned("o1", "Not a number.", "final_result", tool_kind="output", outcome="retried"),
        instructions="Be exact.",
    ),
    response(call("o2", '{"count":7}', "final_result", tool_kind="output")),
    request(returned("o2", "Final result processed.", "final_result", tool_kind="output")),
    request(part("user-prompt", "Thanks."), instructions="Be exact."),
]
EVENTS = [
    {"event_kind": "part_start", "index": 0, "part": call("a", '{"cr')},
    {"event_kind": "part_delta", "index": 0, "delta": {"args_delta": 'ate":1}'}},
    {"event_kind": "function_tool_result", "part": returned("a", "Aisle 3")},
    {"event_kind": "part_start", "index": 0, "part": part("text", "Ais")},
    {"event_kind": "part_delta", "index": 0, "delta": {"content_delta": "le 3."}},
    {"event_kind": "part_end", "index": 0, "part": part("text", "Aisle 3.")},
]


class TestPydanticAI(AdapterTests):
    format = "pydantic-ai"
    samples = [TOOLS, MEDIA, STRUCTURED]
    readings = [{"messages": TOOLS, "output": "3, 4", "new_message_index": 0}, EVENTS]
    locate = AIMessage(ToolCall("locate", id="a", arguments={"crate": 1}))
    expected = [(EVENTS, [locate, ToolMessage("Aisle 3", tool_call_id="a"), AIMessage("Aisle 3.")])]


def make_agent(server, **settings):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(base_url=server.url, api_key="test")
    return Agent(OpenAIChatModel("gpt-4o", provider=provider), tools=[count_stock], **settings)


def scripted(*turns, **settings):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models.function import FunctionModel

    script = iter(turns)
    return Agent(FunctionModel(lambda *_: ModelResponse(parts=next(script))), **settings)


def run(agent, prompt, **settings):
    return asyncio.run(agent.run(prompt, **settings))


@pytest.fixture(scope="module")
def result():
    with serve(chat_model()) as server:
        return run(make_agent(server, instructions=SYSTEM), QUESTION)


def saved(result):
    from pydantic import TypeAdapter

    return TypeAdapter(type(result)).dump_json(result)


SAVES = {
    "result": lambda result: result,
    "saved result": saved,
    "conversation": lambda result: result.conversation,
    "messages": lambda result: result.all_messages(),
    "json": lambda result: result.all_messages_json(),
    "asdict": lambda result: [dataclasses.asdict(m) for m in result.all_messages()],
}


@pytest.mark.parametrize("save", SAVES)
def test_a_real_run_reads_from_every_save(result, save):
    conversation = dragoman.read(SAVES[save](result))
    assert conversation.source == "pydantic-ai"
    assert [(m.role, m.text) for m in conversation.messages] == [
        (m.role, m.text) for m in RUN.messages
    ]
    assert calls_of(conversation) == CALLS
    assert not conversation.metadata
    turn = conversation.messages[2]
    assert (turn.model, turn.finish_reason, turn.usage.input_tokens) == ("gpt-4o", "tool_calls", 10)


def test_ragas_tells_a_right_run_from_a_wrong_one(result):
    assert ragas_score(result) == 1
    with serve(chat_model([CALLS[0], ("count_stock", {"item": "nut"})])) as server:
        assert ragas_score(run(make_agent(server), QUESTION)) < 1


def test_a_real_run_comes_back_as_the_same_objects(result):
    from pydantic_ai.messages import ModelMessagesTypeAdapter

    document = json.loads(result.all_messages_json())
    assert dragoman.convert(document, to="pydantic-ai").data == document
    loaded = ModelMessagesTypeAdapter.validate_json(result.all_messages_json())
    assert dragoman.convert(result, to="pydantic-ai", objects=True).data == loaded


def test_an_agent_goes_on_from_another_format_s_history():
    history = dragoman.convert(RUN, to="pydantic-ai", objects=True).data
    with serve(chat_model()) as server:
        run(make_agent(server), "And nuts?", message_history=history)
    sent = dragoman.read(server.bodies[0])
    assert [m.text for m in sent.messages] == [*(m.text for m in RUN.messages), "And nuts?"]
    assert calls_of(sent) == CALLS


def test_a_real_stream_reads_with_or_without_its_result():
    async def events(agent):
        async with agent.run_stream_events(QUESTION) as stream:
            return [event async for event in stream]

    with serve(chat_model()) as server:
        streamed = asyncio.run(events(make_agent(server)))
    assert texts_of(dragoman.read(streamed), "user") == [QUESTION]
    conversation = dragoman.read(streamed[:-1])
    assert calls_of(conversation) == CALLS
    assert sorted(texts_of(conversation, "tool")) == sorted(STOCK.values())
    assert texts_of(conversation, "assistant") == [ANSWER]
    assert conversation.notices == ()


def test_a_stream_that_stops_early_says_so():
    conversation = dragoman.read(EVENTS[:-1])
    assert calls_of(conversation) == [("locate", {"crate": 1})]
    assert conversation.messages[-1].text == "Aisle 3."
    assert [notice.code for notice in conversation.notices] == ["stream-cut-off"]


def test_a_retried_tool_is_a_failed_result():
    from pydantic_ai import ModelRetry
    from pydantic_ai.messages import TextPart, ToolCallPart

    def weigh(item: str):
        if item != "bolt":
            raise ModelRetry("Ask for a bolt.")
        return {"grams": 3}

    calls = [[ToolCallPart("weigh", args)] for args in ({"item": "nut"}, {"item": "bolt"})]
    result = run(scripted(*calls, [TextPart("3 g")], tools=[weigh]), "Weigh it.")
    results = [m for m in dragoman.read(result).messages if m.role == "tool"]
    assert [(m.is_error, m.text) for m in results] == [
        (True, "Ask for a bolt."),
        (False, '{"grams": 3}'),
    ]


def test_structured_output_is_the_answer_and_no_call():
    from pydantic_ai.messages import ToolCallPart

    @dataclasses.dataclass
    class Count:
        bolts: int

    agent = scripted(
        [ToolCallPart(name, args) for name, args in CALLS],
        [ToolCallPart("final_result", {"bolts": "many"})],
        [ToolCallPart("final_result", {"bolts": 412})],
        tools=[count_stock],
        output_type=Count,
        instructions=SYSTEM,
    )
    result = run(agent, QUESTION)
    conversation = dragoman.read(result)
    assert calls_of(conversation) == CALLS
    assert conversation.messages[-1].text == '{"bolts": 412}'
    assert ragas_score(result) == 1
    document = json.loads(result.all_messages_json())
    assert dragoman.convert(document, to="pydantic-ai").data == document


def test_a_result_that_pydantic_ai_can_t_save_is_still_read():
    from pydantic_ai.messages import ModelRequest, ToolReturnPart

    conversation = dragoman.read([ModelRequest([ToolReturnPart("open", object(), "a")])])
    assert conversation.messages[0].name == "open"
    assert [notice.code for notice in conversation.notices] == ["object-unreadable"]


def test_instructions_are_read_where_they_change_but_never_between_call_and_result():
    roles = [m.text if m.role == "system" else m.role for m in dragoman.read(TOOLS).messages]
    assert roles[:9] == [
        *("Use the tools.", "Be brief.", "user", "assistant"),
        *["tool"] * 4,
        "Answer now.",
    ]


def test_edited_instructions_reach_every_request():
    conversation = dragoman.read(STRUCTURED)
    first, *others = conversation.messages
    edited = attrs.evolve(conversation, messages=[first.with_text("Guess."), *others])
    written = dragoman.write(edited, to="pydantic-ai").data
    requests = [m.get("instructions") for m in written if m["kind"] == "request"]
    assert requests == ["Guess.", "Guess.", None, "Guess."]


@pytest.mark.parametrize("sample", [TOOLS, MEDIA, STRUCTURED], ids=["tools", "media", "structured"])
def test_the_samples_are_real_histories(sample):
    objects = dragoman.convert(sample, to="pydantic-ai", objects=True).data
    outline = [(m.role, [type(p) for p in m.parts]) for m in dragoman.read(sample).messages]
    assert [
        (m.role, [type(p) for p in m.parts]) for m in dragoman.read(objects).messages
    ] == outline


def test_media_citations_and_signatures_become_pydantic_ai_s_own():
    photo = Media("image", media_type="image/png", data=PNG)
    conversation = Conversation(
        [
            SystemMessage("Be brief."),
            HumanMessage(["Look.", photo]),
            AIMessage(
                [
                    Reasoning("Hm.", signature=Signature("anthropic", value="c2ln")),
                    Text("A crate.", citations=[Citation("https://example.com", start=2, end=7)]),
                    ToolCall("zoom", id="z", signature=Signature("google", value="Z29v")),
                ]
            ),
            ToolMessage([photo, Media("image", url="https://example.com/x")], tool_call_id="z"),
        ]
    )
    first, turn, last = dragoman.convert(conversation, to="pydantic-ai", objects=True).data
    assert first.parts[1].content[1].data == PNG
    thinking, text, zoom = turn.parts
    assert (thinking.signature, thinking.provider_name) == ("c2ln", "anthropic")
    assert (text.citations[0].sources[0].url, text.citations[0].anchor.end) == (
        "https://example.com",
        7,
    )
    assert zoom.provider_details == {"thought_signature": "Z29v"}
    assert last.parts[0].tool_name == "zoom"
    assert [file.kind for file in last.parts[0].files] == ["binary", "image-url"]


@pytest.mark.parametrize(("id", "block"), [(None, "thinking"), ("redacted_thinking",) * 2])
def test_thinking_without_text_is_redacted_only_if_it_says_so(id, block):
    thinking = part("thinking", "", id=id, signature="c2ln", provider_name="anthropic")
    history = [request(part("user-prompt", "Hi")), response(thinking, part("text", "Hello"))]
    sent = dragoman.convert(history, to="anthropic").data
    assert sent["messages"][1]["content"][0]["type"] == block
    assert dragoman.convert(sent, to="pydantic-ai").data[1]["parts"][0].get("id") == id


def test_an_error_names_its_place():
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.read([request(part("user-prompt", "Hi")), response(call("a", 7))])
    assert caught.value.path == "[1].parts[0].args"


def test_text_put_into_a_request_of_unknown_parts_is_a_prompt():
    strange = {"part_kind": "new", "content": "x"}
    conversation = dragoman.read([{"kind": "request", "parts": [strange]}])
    edited = attrs.evolve(conversation, messages=[conversation.messages[0].with_text("Hello.")])
    (request,) = dragoman.write(edited, to="pydantic-ai").data
    assert request["parts"] == [{"content": "Hello.", "part_kind": "user-prompt"}, strange]


@pytest.fixture(scope="module")
def streams():
    """A run, one that goes on from it, and one that doesn't."""

    async def events(prompt, **settings):
        async with make_agent(server).run_stream_events(prompt, **settings) as stream:
            return [event async for event in stream]

    with serve(chat_model()) as server:
        first = asyncio.run(events(QUESTION))
        history = first[-1].result.all_messages()
        return (
            first,
            asyncio.run(events("Sure?", message_history=history)),
            asyncio.run(events("Nuts?")),
        )


def test_a_log_of_several_runs_has_them_all(streams):
    first, second, other = streams
    read = list(dragoman.read_all(first + second + other))
    assert [texts_of(each, "user") for each in read] == [[QUESTION, "Sure?"], ["Nuts?"]]
    assert [(calls_of(each), each.notices) for each in read] == [(CALLS, ())] * 2


def test_a_run_without_its_result_is_not_lost_beside_a_whole_one(streams):
    first, _, other = streams
    whole, cut = dragoman.read_all(first + other[:-1])
    assert (whole.notices, calls_of(cut)) == ((), CALLS)
    assert [notice.code for notice in cut.notices] == ["stream-cut-off"]
    (notice,) = dragoman.read([*EVENTS[3:5], *first]).notices
    assert (notice.code, notice.value) == ("copy-dropped", ["Aisle 3."])


@pytest.mark.parametrize(
    ("again", "texts", "codes"),
    [("No.", ["Aisle 3.", "No."], ["stream-cut-off"]), ("Aisle 3. Go.", ["Aisle 3. Go."], [])],
)
def test_a_part_that_starts_again_is_a_retry_unless_it_goes_on(again, texts, codes):
    events = [
        {"event_kind": kind, "index": 0, "part": part("text", again)}
        for kind in ("part_start", "part_end")
    ]
    read = dragoman.read([*EVENTS[3:5], *events])
    assert (texts_of(read, "assistant"), [n.code for n in read.notices]) == (texts, codes)


@pytest.mark.parametrize("name", ["final_result", "final_result_Count", "give_count"])
def test_an_unmarked_output_tool_gives_the_answer(name):
    history = [
        response(call("a", {"n": "x"}, name)),
        request({"part_kind": "retry-prompt", "content": "No.", "tool_name": name}),
        response(call("b", {"n": 7}, name), call("c", {"n": 8}, name)),
        request(
            returned("b", "Final result processed.", name),
            returned("c", "Output tool not used - a final result was already processed.", name),
        ),
    ]
    read = dragoman.read(history)
    assert [message.role for message in read.messages] == ["assistant", "user", "assistant"]
    assert (calls_of(read), json.loads(read.messages[-1].text)) == ([], {"n": 7})
    assert dragoman.write(read, to="pydantic-ai").data == history


def test_a_real_tool_named_final_result_stays_a_call():
    history = [
        response(call("a", {}, "final_result")),
        request(returned("a", "3:1", "final_result")),
    ]
    assert calls_of(dragoman.read(history)) == [("final_result", {})]


def test_cut_text_is_one_text():
    history = [response(*[{"part_kind": "text", "content": text} for text in ("The le", "ft.")])]
    assert dragoman.read(history).messages[0].text == "The left."
    assert dragoman.convert(history, to="pydantic-ai").data == history


@pytest.mark.parametrize("spell", [dict, json.dumps])
def test_an_mcp_call_has_its_real_name(spell):
    named = {"tool_name": "mcp_server:stock", "tool_call_id": "m"}
    args = spell({"action": "call_tool", "tool_name": "count", "tool_args": {"bin": 1}})
    history = [
        response(
            {"part_kind": "builtin-tool-call", "args": args, **named},
            {
                "part_kind": "builtin-tool-return",
                "content": {"output": "7", "error": None},
                **named,
            },
        )
    ]
    made, got = dragoman.read(history).messages[0].parts
    assert (made.name, made.arguments, got.output) == ("count", {"bin": 1}, "7")
    assert dragoman.convert(history, to="pydantic-ai").data == history


def test_thoughts_that_were_counted_apart_are_output():
    usage = {"request_tokens": 2, "response_tokens": 3, "total_tokens": 15}
    history = [response(call("a", {}, "f"), usage=usage | {"details": {"thoughts_tokens": 10}})]
    assert dragoman.read(history).messages[0].usage.output_tokens == 13
    assert dragoman.convert(history, to="pydantic-ai").data == history
