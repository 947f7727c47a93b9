import base64
import dataclasses
import json

import attrs
import pytest
from tests.support.evaluators import agentevals_score, deepeval_score, inspect_score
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
from dragoman import AIMessage, Conversation, HumanMessage, Media, Reasoning, Refusal, Usage
from dragoman.testing import AdapterTests

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(24)).decode()
PDF = base64.b64encode(b"%PDF-1.7\n\xe2\xe3").decode()
IMAGE = {"base64_image": PNG, "mime_type": "image/png", "detail": "low", "meta": {}}
IMAGE |= {"validation": True}
FILE = {"base64_data": PDF, "mime_type": "application/pdf", "filename": "a.pdf", "extra": {}}
FILE |= {"validation": True}


def message(role, *content, name=None, **meta):
    return {"role": role, "meta": meta, "name": name, "content": list(content)}


def call(id, item):
    return {"tool_name": "count_stock", "arguments": {"item": item}, "id": id, "extra": None}


def result(value, origin, error=False):
    return {"tool_call_result": {"result": value, "origin": origin, "error": error}}


def chunk(content="", **more):
    return {"content": content, "meta": {}, "index": 0, "start": False, **more}


A, B = call("a", "bolt"), call("b", "nut") | {"extra": {"call_id": "fc_1"}}
RICH = [
    message("system", {"text": SYSTEM}),
    message("user", {"text": "Count these."}, {"image": IMAGE}, {"file": FILE}, name="ann", k=1),
    message(
        "assistant",
        {
            "reasoning": {
                "reasoning_text": "Two.",
                "extra": {"id": "rs_1", "encrypted_content": "e"},
            }
        },
        {"tool_call": A},
        {"tool_call": B},
        model="claude-x",
        finish_reason="tool_use",
        usage={"input_tokens": 4, "output_tokens": 2, "cached": 1},
    ),
    message("tool", result([{"text": "412"}, {"image": IMAGE}], A), trace="t1"),
    message("tool", result("No such item.", B, error=True)),
    message("assistant", {"text": "Only bolts."}, finish_reason="stop", index=0),
    message("user", {"text": "Steal some."}),
    message("assistant", refusal="I won't."),
]
CHUNKS = [chunk("Sev", start=True), chunk("en.", finish_reason="stop")]


class TestHaystack(AdapterTests):
    format = "haystack"
    samples = [
        RICH,
        [
            message("assistant", {"tool_call": A}, {"tool_call": B}),
            message("tool", result("412", A), result({"left": 0}, B)),
        ],
        [message("tool", result("412", A), {"hologram": {"beam": 1}})],
    ]
    readings = [
        {"messages": RICH, "last_message": RICH[-1], "step_count": 3, "ticket": "T-1"},
        {"replies": [RICH[5], RICH[7]]},
        [{"_role": "user", "_content": [{"text": "Hello."}, IMAGE], "_name": None, "_meta": {}}],
        CHUNKS,
    ]
    expected = [(CHUNKS, [AIMessage("Seven.", finish_reason="stop")])]


def generator(url):
    from haystack.components.generators.chat import OpenAIChatGenerator
    from haystack.utils import Secret

    return OpenAIChatGenerator(Secret.from_token("test"), "gpt-4o", api_base_url=url)


def run_agent(calls=CALLS, function=count_stock, **settings):
    from haystack.components.agents import Agent
    from haystack.dataclasses import ChatMessage
    from haystack.tools import create_tool_from_function

    tools = [create_tool_from_function(function, name="count_stock")]
    with serve(chat_model(calls)) as server:
        agent = Agent(chat_generator=generator(server.url), tools=tools, system_prompt=SYSTEM)
        return agent.run(messages=[ChatMessage.from_user(QUESTION)], **settings)


@pytest.fixture(scope="module")
def output():
    return run_agent()


def test_every_form_of_a_run_scores_full_marks(output):
    messages = output["messages"]
    dumps = [m.to_dict() for m in messages], [dataclasses.asdict(m) for m in messages]
    for form in (output, {"agent": output}, messages, *map(json.dumps, dumps)):
        conversation = dragoman.read(form)
        assert conversation.source == "haystack"
        assert conversation.messages == dragoman.read(messages).messages
        assert ragas_score(form) == 1.0
    assert [m.text for m in conversation.messages] == [m.text for m in RUN.messages]
    last = conversation.messages[-1]
    assert (last.model, last.usage) == ("gpt-4o", Usage(10, output_tokens=5))


@pytest.mark.parametrize("score", [ragas_score, deepeval_score, inspect_score, agentevals_score])
def test_each_evaluator_tells_a_right_run_from_a_wrong_one(score):
    assert score(run_agent()) == 1.0
    assert score(run_agent([CALLS[0], ("count_stock", {"item": "nut"})])) < 1.0


def test_a_failed_tool_is_marked():
    def broken(item: str) -> str:
        """Fails."""
        raise RuntimeError("offline")

    results = dragoman.read(run_agent(function=broken)).messages[3:5]
    assert [(m.is_error, "offline" in m.text) for m in results] == [(True, True)] * 2


def test_objects_come_back_equal(output):
    from haystack.dataclasses import ChatMessage

    rich = [ChatMessage.from_dict(item) for item in RICH]
    assert [item.to_dict() for item in rich] == RICH
    for messages in (output["messages"], rich):
        assert dragoman.convert(messages, to="haystack", objects=True).data == messages


def test_its_generator_sends_another_formats_run():
    extra = [HumanMessage(["This?", Media("image", data=PNG)]), AIMessage(["One.", "Two."])]
    run = Conversation([*RUN.messages, *extra, HumanMessage()])
    with serve(chat_model()) as server:
        reply = generator(server.url).run(dragoman.write(run, to="haystack", objects=True).data)
    sent = dragoman.read(server.bodies[0])
    assert calls_of(sent) == CALLS
    assert [m.text for m in sent.messages] == [m.text for m in run.messages]
    assert sent.messages[6].parts[1] == Media("image", media_type="image/png", data=PNG)
    assert texts_of(dragoman.read(reply), "assistant") == [ANSWER]


def test_recorded_chunks_are_the_run():
    chunks = []
    run_agent(streaming_callback=chunks.append)
    for form in (chunks, [piece.to_dict() for piece in chunks]):
        conversation = dragoman.read(form)
        assert calls_of(conversation) == CALLS
        assert sorted(texts_of(conversation, "tool")) == sorted(STOCK.values())
        assert len(conversation.messages) == 4
        assert conversation.messages[-1].text == ANSWER
        assert conversation.messages[-1].usage == Usage(10, output_tokens=5)
        assert not conversation.notices


def test_a_cut_off_stream_gives_what_arrived():
    conversation = dragoman.read(CHUNKS[:1])
    assert conversation.messages == (AIMessage("Sev"),)
    assert [notice.code for notice in conversation.notices] == ["stream-cut-off"]


def test_what_the_parts_read_as():
    _, asked, turn, listed, failed, *_, refused = dragoman.read(RICH).messages
    assert [(part.kind, part.filename) for part in asked.parts[1:]] == [
        ("image", None),
        ("document", "a.pdf"),
    ]
    assert turn.parts[0] == Reasoning("Two.", signature=dragoman.Signature("openai", value="e"))
    assert (turn.finish_reason, turn.usage) == ("tool_calls", Usage(4, output_tokens=2))
    assert (listed.text, listed.parts[1].data, failed.is_error) == ("412", PNG, True)
    assert refused.parts == (Refusal("I won't."),)


def test_an_edited_call_is_edited_in_its_results_origin_too():
    read = dragoman.read([message("assistant", {"tool_call": A}), message("tool", result("1", A))])
    turn, answer = read.messages
    edited = attrs.evolve(turn, parts=attrs.evolve(turn.parts[0], arguments={"item": "cog"}))
    written = dragoman.write(attrs.evolve(read, messages=[edited, answer]), to="haystack").data
    assert written[1] == message("tool", result("1", call("a", "cog")))


def test_media_by_url_is_reported():
    asked = HumanMessage(["This?", Media("image", url="https://example.com/a.png")])
    written = dragoman.write(Conversation([asked]), to="haystack")
    assert written.data == [message("user", {"text": "This?"})]
    assert [notice.code for notice in written.notices] == ["media-dropped"]


@pytest.mark.parametrize("prefix", ["", "_"])
def test_an_error_names_its_place(prefix):
    broken = [{f"{prefix}role": "user", f"{prefix}content": [{"text": 7}], f"{prefix}meta": {}}]
    with pytest.raises(dragoman.InvalidInputError) as caught:
        dragoman.read(broken)
    assert caught.value.path == f"[0].{prefix}content[0].text"


@pytest.mark.parametrize("text", [None, "A caption."])
def test_an_unknown_part_with_the_key_text_is_not_joined_to_the_texts(text):
    strange = {"type": "chart", "text": text}
    turn = {"role": "assistant", "meta": {}, "content": [{"text": "a"}, strange, {"text": "b"}]}
    written = dragoman.convert({"messages": [turn]}, source="haystack", to="haystack").data
    assert written[0]["content"] == [{"text": "a\nb"}, strange]


@pytest.mark.parametrize("stray", [{"role": "user", "content": "Hi"}, RICH[0]])
def test_a_message_among_chunks_is_refused(stray):
    with pytest.raises(dragoman.InvalidInputError, match=r"\[0\]: expected a streaming chunk"):
        dragoman.read([stray, *CHUNKS])


@pytest.mark.parametrize("retry", [CHUNKS, [chunk(start=True), chunk("Sev"), CHUNKS[1]]])
def test_a_retry_is_not_fused_with_the_answer_that_broke_off(retry):
    read = dragoman.read([chunk("Six", start=True), *retry])
    assert [m.text for m in read.messages] == ["Six", "Seven."]
    assert [(n.code, n.path) for n in read.notices] == [("stream-cut-off", "messages[0]")]


def test_a_start_that_comes_late_is_no_retry():
    """OpenAI's generator marks the second chunk, whatever the first one held."""
    read = dragoman.read([chunk("S"), chunk("ev", start=True), CHUNKS[1]])
    assert [m.text for m in read.messages] == ["Seven."]


def test_a_further_block_or_call_is_of_the_same_turn():
    deltas = [
        {"index": 0, "id": f"c{n}", "tool_name": name, "arguments": json.dumps(arguments)}
        for n, (name, arguments) in enumerate(CALLS)
    ]
    chunks = [CHUNKS[0], chunk("en.", start=True, index=1)]
    chunks += [chunk(start=True, tool_calls=[delta]) for delta in deltas]
    read = dragoman.read([*chunks, chunk(finish_reason="tool_calls")])
    assert ([m.text for m in read.messages], calls_of(read)) == (["Seven."], CALLS)


def test_a_results_image_reaches_chat_completions_by_way_of_openai_chat():
    shown = dragoman.ToolMessage(["412", Media("image", data=PNG)], tool_call_id="a")
    run = Conversation([AIMessage(dragoman.ToolCall("look", id="a", arguments={})), shown])
    assert dragoman.read(dragoman.write(run, to="haystack").data).messages[1].parts[1].data == PNG
    chat = dragoman.write(run, to="openai-chat").data
    sent = [
        m.to_openai_dict_format() for m in dragoman.convert(chat, to="haystack", objects=True).data
    ]
    assert [m["role"] for m in sent] == ["assistant", "tool", "user"]
    assert sent[2]["content"][-1]["image_url"]["url"].endswith(PNG)


def test_an_origin_without_arguments_comes_back():
    origin = {"tool_name": "count_stock", "id": "a"}
    turn = message("assistant", {"tool_call": call("a", "bolt")})
    document = [turn, message("tool", result("412", origin))]
    assert dragoman.convert(document, to="haystack").data == document


@pytest.mark.parametrize("id", [None, "count_stock"])
def test_an_origins_arguments_tie_a_result_to_its_call(id):
    bolts, nuts = call(id, "bolts"), call(id, "nuts")
    history = [message("assistant", {"tool_call": bolts}, {"tool_call": nuts})]
    history += [message("tool", result("9 nuts", nuts)), message("tool", result("7 bolts", bolts))]
    turn, *results = dragoman.convert(history, to="openai-chat").data["messages"]
    told = {each["tool_call_id"]: each["content"] for each in results}
    assert [told[made["id"]] for made in turn["tool_calls"]] == ["7 bolts", "9 nuts"]
    assert dragoman.convert(history, to="haystack").data == history


def test_a_save_from_before_2_9_comes_back_as_it_was():
    history = [{**message("assistant", model="m"), "content": "Seven."}]
    assert dragoman.read(history).messages[0].model == "m"
    assert dragoman.convert(history, to="haystack").data == history


@pytest.mark.parametrize(
    ("more", "counts"),
    [
        ({"cache_read_input_tokens": 500, "cache_creation_input_tokens": 40}, (560, 3)),
        ({"cache_read_input_tokens": 15, "total_tokens": 23}, (20, 3)),
        ({"thoughts_token_count": 100, "total_tokens": 123}, (20, 103)),
    ],
)
def test_tokens_that_are_counted_apart_are_added(more, counts):
    usage = {"prompt_tokens": 20, "completion_tokens": 3, **more}
    history = [message("assistant", {"text": "7"}, usage=usage)]
    read = dragoman.read(history).messages[0].usage
    assert (read.input_tokens, read.output_tokens) == counts
    assert dragoman.convert(history, to="haystack").data == history


def test_a_stream_keeps_what_each_chunk_adds():
    first = {"trace": "T1", "refusal": "I can", "usage": {"input_tokens": 20}}
    last = {"trace": "T2", "refusal": "not.", "usage": {"output_tokens": 3}}
    chunks = [chunk(meta=first), chunk(meta=last, finish_reason="stop")]
    (turn,) = dragoman.read(chunks).messages
    assert (turn.text, turn.usage) == ("I cannot.", Usage(20, output_tokens=3))
    assert "['T1', 'T2']" in str([n.value for n in dragoman.convert(chunks, to="ragas").notices])


def test_a_history_left_on_the_server_is_a_problem():
    history = [message("assistant", {"text": "9"}, previous_response_id="resp_1")]
    assert [notice.code for notice in dragoman.read(history).notices] == ["content-missing"]


def test_a_cited_answer_gets_no_line_breaks():
    cited = dragoman.Text("green", citations=[dragoman.Citation(title="t")])
    turn = AIMessage([dragoman.Text("It is "), cited, dragoman.Text(".")])
    assert dragoman.convert([turn], to="haystack", objects=True).data[0].text == "It is green."
