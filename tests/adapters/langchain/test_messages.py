"""Messages in each of their forms, against langchain-core's own classes and loaders."""

import json

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.run import RUN, calls_of
from tests.support.strategies import PNG, conversations, damaged

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Reasoning, Signature, ToolCall
from dragoman.testing import AdapterTests

from .samples import (
    ANTHROPIC,
    BEDROCK,
    GOOGLE,
    LEGACY,
    RESPONSES,
    SAMPLES,
    STANDARD,
    call,
    chunk,
    piece,
    raw_call,
    real_messages,
    saved,
)

STREAM = [
    chunk("Let me "),
    chunk("count.", tool_call_chunks=[piece(0, '{"bin"', "c1", "count")]),
    chunk(tool_call_chunks=[piece(0, ": 1}")], chunk_position="last"),
]
READINGS = [
    [message["data"] for message in STANDARD],
    {"messages": LEGACY, "remaining_steps": 3},
    [{"model": {"messages": [LEGACY[1]]}}, {"tools": {"messages": [LEGACY[2]]}}],
    [["system", "Be brief."], ["human", "Hello."]],
    STREAM,
]


class TestLangChain(AdapterTests):
    format = "langchain"
    samples = SAMPLES
    readings = READINGS
    count = ToolCall("count", id="c1", arguments={"bin": 1})
    expected = [(STREAM, [AIMessage(["Let me count.", count])])]


def codes(notices):
    return [notice.code for notice in notices]


def kinds(message):
    return [type(part).__name__ for part in message.parts]


def with_part(conversation, index, position, **changes):
    messages, parts = list(conversation.messages), list(conversation.messages[index].parts)
    parts[position] = attrs.evolve(parts[position], **changes)
    messages[index] = attrs.evolve(messages[index], parts=parts)
    return attrs.evolve(conversation, messages=messages)


@settings(max_examples=200)
@given(st.lists(real_messages(), min_size=1, max_size=4))
def test_real_messages_come_back_from_every_form(messages):
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict

    document = messages_to_dict(messages)
    stored = json.dumps(dragoman.convert(document, to="dragoman").data)
    expected = dragoman.read(document)
    assert dragoman.convert(stored, to="langchain").data == document
    for form in (document, messages, [m.model_dump() for m in messages], dumpd(messages)):
        assert dragoman.read(form, source="langchain") == expected
        assert dragoman.convert(form, to="langchain", source="langchain").data == document
    assert dragoman.convert(messages, to="langchain", objects=True).data == messages


@given(conversations())
def test_output_is_what_langchain_itself_would_save(drawn):
    from langchain_core.messages import messages_from_dict, messages_to_dict

    data = dragoman.write(drawn[0], to="langchain").data
    assert messages_to_dict(messages_from_dict(data)) == data


@settings(max_examples=300)
@given(damaged(st.sampled_from([*SAMPLES, *READINGS])), st.data())
def test_damaged_input_is_refused_or_can_be_written(document, data):
    try:
        conversation = dragoman.read(document, source="langchain")
    except (dragoman.InvalidInputError, dragoman.DetectionError):
        return
    for target in ("langchain", "openai-chat", "anthropic", "gemini", "ragas", "dragoman"):
        result = dragoman.write(conversation, to=target, repair=data.draw(st.booleans()))
        assert json.dumps([result.data, [notice.value for notice in result.notices]])


@pytest.mark.parametrize("sample", SAMPLES)
def test_samples_are_what_langchain_loads(sample):
    from langchain_core.messages import messages_from_dict

    loaded = messages_from_dict(json.loads(json.dumps(sample)))
    assert dragoman.convert(sample, to="langchain", objects=True).data == loaded
    assert dragoman.read(loaded) == dragoman.read(sample)


def test_a_plain_run_is_written_with_strings_and_listed_calls():
    from langchain_core import messages as lc

    written = dragoman.write(RUN, to="langchain", objects=True)
    assert written.notices == ()
    assert written.data[2:4] == [
        lc.AIMessage(
            "",
            id=None,
            tool_calls=[
                call("call_0", "count_stock", item="bolt"),
                call("call_1", "count_stock", item="歯車"),
            ],
        ),
        lc.ToolMessage("412 in bin A", id=None, name="count_stock", tool_call_id="call_0"),
    ]


class TestForms:
    def test_shorthands_read_as_langchain_reads_them(self):
        from langchain_core.messages import HumanMessage, convert_to_messages

        likes = [
            ("developer", "Be brief."),
            "Count bin 1.",
            {"role": "assistant", "content": None, "tool_calls": [raw_call("c1", '{"bin": 1}')]},
            {"role": "tool", "content": "7", "tool_call_id": "c1", "status": "error"},
            {"role": "assistant", "content": "No.", "reasoning_content": "It failed."},
            HumanMessage("Thanks.", id=None),
        ]
        assert dragoman.detect(likes).format == "langchain"
        built = dragoman.convert(likes, to="langchain", objects=True).data
        assert built == convert_to_messages(likes)

    def test_a_subclass_reads_as_its_base(self):
        from langchain_core import messages as lc
        from langchain_core.load import dumpd

        class Draft(lc.AIMessage):
            score: int = 3

        for form in ([Draft("Soup.")], dumpd([Draft("Soup.")])):
            result = dragoman.convert(form, to="ragas")
            assert result.data == [{"content": "Soup.", "type": "ai"}]
        assert dragoman.convert([Draft("Soup.")], to="ragas").notices[-1].value == {"score": 3}

    def test_a_prompts_value_is_read(self):
        from langchain_core.prompts import ChatPromptTemplate

        value = ChatPromptTemplate([("system", "Be brief."), ("human", "{q}")]).invoke({"q": "Hi"})
        assert dragoman.read(value) == dragoman.read(value.messages)

    def test_a_string_prompts_value_is_the_users_turn(self):
        from langchain_core.prompt_values import StringPromptValue

        (message,) = dragoman.read(StringPromptValue(text="Hi")).messages
        assert (message.role, message.text) == ("user", "Hi")

    @pytest.mark.parametrize(
        ("pair", "error"),
        [(("critic", "No."), r"\[1\]\[0\].*'critic'"), (("ai", None), r"\[1\]\[1\].*a string")],
    )
    def test_a_bad_tuple_is_refused_for_what_is_wrong_with_it(self, pair, error):
        with pytest.raises(dragoman.InvalidInputError, match=error):
            dragoman.read([("human", "Hi"), pair])

    def test_reprs_are_refused_with_the_way_to_save(self):
        from langchain_core.messages import HumanMessage

        text = json.dumps({"messages": [HumanMessage("Hi")]}, default=str)
        with pytest.raises(dragoman.InvalidInputError, match=r"messages\[0\].*messages_to_dict"):
            dragoman.read(text)

    def test_a_dumped_class_is_never_imported(self):
        dumped = {"lc": 1, "type": "constructor", "id": ["antigravity", "Fly"], "kwargs": {}}
        with pytest.raises(dragoman.InvalidInputError, match=r"\[0\].id: expected the path"):
            dragoman.read([dumped], source="langchain")

    def test_another_formats_message_is_refused_at_its_place(self):
        mixed = [saved("human", "Hi"), {"role": "model", "parts": [{"text": "Hello"}]}]
        with pytest.raises(dragoman.InvalidInputError, match=r"^\[1\]: 'parts' "):
            dragoman.read(mixed, source="langchain")

    def test_a_result_saved_without_its_link_gets_it(self):
        traced = [
            {"type": "ai", "content": "", "tool_calls": [call("c1")]},
            {"type": "tool", "content": 7, "name": "count"},
        ]
        result = dragoman.convert(traced, to="langchain", objects=True).data[1]
        assert (result.content, result.tool_call_id) == ("7", "c1")

    def test_a_removal_is_no_turn(self):
        result = dragoman.convert([saved("human", "Hi"), saved("remove", id="m0")], to="ragas")
        assert result.data == [{"content": "Hi", "type": "human"}]
        assert result.notices[0].value["removals"][0]["data"]["id"] == "m0"

    def test_ragas_messages_are_not_claimed(self):
        bare = [{"type": "human", "content": "Hi"}, {"type": "ai", "content": "Hello"}]
        assert dragoman.detect(bare).format == "ragas"
        assert dragoman.detect([{"type": "system", "content": "Go."}, *bare]).format == "langchain"


class TestCalls:
    @pytest.mark.parametrize("sample", [LEGACY, ANTHROPIC, RESPONSES, GOOGLE, BEDROCK])
    def test_a_repeated_call_is_one_call_and_an_edit_reaches_every_copy(self, sample):
        conversation = dragoman.read(sample)
        turn = conversation.messages[1]
        assert [c.id for c in turn.tool_calls] == [c["id"] for c in sample[1]["data"]["tool_calls"]]
        assert conversation.notices == ()
        position = turn.parts.index(turn.tool_calls[0])
        edited = with_part(conversation, 1, position, name="weigh", arguments={"shelf": 5})
        written = dragoman.write(edited, to="langchain").data
        assert json.dumps(written[1]).count("shelf") == 2
        assert calls_of(dragoman.read(written)) == calls_of(edited)
        assert dragoman.read(written).notices == ()

    def test_a_call_repeated_in_a_non_standard_block_is_one_call(self):
        item = {"type": "custom_tool_call", "call_id": "c1", "name": "sql", "input": "select 1"}
        blocks = [{"type": "non_standard", "value": item}]
        document = [saved("ai", blocks, tool_calls=[call("c1", "sql", __arg1="select 1")])]
        assert calls_of(dragoman.read(document)) == [("sql", {"__arg1": "select 1"})]
        assert dragoman.convert(document, to="langchain").data == document

    def test_the_models_own_text_is_taken_from_the_raw_copy(self):
        written = dragoman.convert(LEGACY, to="openai-chat").data["messages"]
        assert written[1]["tool_calls"][0]["function"]["arguments"] == '{"bin":  1}'

    def test_listed_arguments_win_over_a_block_that_wasnt_updated(self):
        block = {"type": "tool_use", "id": "c1", "name": "count", "input": {"bin": 1}}
        document = [saved("ai", [block], tool_calls=[call("c1", bin=2)])]
        conversation = dragoman.read(document)
        assert [c.arguments for c in conversation.messages[0].tool_calls] == [{"bin": 2}]
        (notice,) = conversation.notices
        assert (notice.code, notice.path, notice.value) == ("copy-dropped", "messages[0]", block)
        assert dragoman.write(conversation, to="langchain").data == document

    @pytest.mark.parametrize(
        ("fields", "answered", "expected"),
        [
            ({}, False, ["c1"]),
            ({"tool_calls": None}, False, ["c1"]),
            ({"tool_calls": []}, False, []),
            ({"tool_calls": []}, True, ["c1"]),
            ({"tool_calls": [call("c2", bin=2)]}, False, ["c2"]),
        ],
    )
    def test_when_a_raw_copy_counts(self, fields, answered, expected):
        turn = saved("ai", additional_kwargs={"tool_calls": [raw_call("c1", "{}")]}, **fields)
        document = [turn, saved("tool", "7", tool_call_id="c1")][: 1 + answered]
        conversation = dragoman.read(document)
        assert [c.id for c in conversation.messages[0].tool_calls] == expected
        assert codes(conversation.notices) == ([] if "c1" in expected else ["copy-dropped"])
        assert dragoman.write(conversation, to="langchain").data == document

    def test_broken_arguments_are_an_invalid_call_and_keep_their_place(self):
        calls = [ToolCall.from_json("count", '{"b', id="c1"), ToolCall("count", id="c2")]
        (turn,) = dragoman.write(
            Conversation([AIMessage(calls)]), to="langchain", objects=True
        ).data
        assert [c["args"] for c in turn.invalid_tool_calls + turn.tool_calls] == ['{"b', {}]
        assert list(dragoman.read([turn]).messages[0].tool_calls) == calls

    @pytest.mark.parametrize(
        ("place", "given", "arguments"),
        [
            ("tool_calls", {}, {}),
            ("tool_calls", {"args": None}, {}),
            ("tool_calls", {"args": ""}, {}),
            ("tool_calls", {"args": '{"bin":1}'}, {"bin": 1}),
            ("tool_calls", {"args": '{"b'}, None),
            *[("tool_calls", {"args": value}, None) for value in ([], [1], 0, 5, False)],
            ("tool_calls", raw_call("c1", '{"bin":1}'), {"bin": 1}),
            ("tool_calls", raw_call("c1", {"bin": 1}), {"bin": 1}),
            ("invalid_tool_calls", {"args": {}}, {}),
            ("invalid_tool_calls", {"args": {"bin": 1}}, {"bin": 1}),
            ("invalid_tool_calls", {"args": [1]}, None),
        ],
    )
    def test_args_that_langchain_refuses_come_back_until_repaired(self, place, given, arguments):
        from langchain_core.messages import messages_from_dict

        turn = saved("ai", **{place: [{"name": "count", "id": "c1", **given}]})
        document = [turn, saved("tool", "7", tool_call_id="c1")]
        with pytest.raises((TypeError, ValueError)):
            messages_from_dict(json.loads(json.dumps(document)))
        assert calls_of(dragoman.read(document)) == [("count", arguments)]
        same = dragoman.convert(document, to="langchain")
        assert json.dumps(same.data, sort_keys=True) == json.dumps(document, sort_keys=True)
        assert [(n.kind, n.code) for n in same.notices] == [("problem", "arguments-illegal")]
        assert codes(dragoman.check(document)) == ["arguments-illegal"]
        repaired = dragoman.convert(document, to="langchain", repair=True)
        assert [(n.kind, n.code) for n in repaired.notices] == [("change", "arguments-illegal")]
        built = dragoman.convert(document, to="langchain", objects=True).data
        assert built == messages_from_dict(repaired.data)
        assert calls_of(dragoman.read(built)) == [("count", arguments)]

    @pytest.mark.parametrize("place", ["tool_calls", "invalid_tool_calls"])
    @pytest.mark.parametrize("given", [{}, {"args": '{"b'}, {"args": [1]}])
    def test_an_edit_replaces_such_args_with_an_object(self, place, given):
        turn = saved("ai", **{place: [{"name": "count", "id": "c1", **given}]})
        conversation = dragoman.read([turn, saved("tool", "7", tool_call_id="c1")])
        result = dragoman.write(with_part(conversation, 0, 0, arguments={"bin": 2}), to="langchain")
        assert [c["args"] for c in result.data[0]["data"]["tool_calls"]] == [{"bin": 2}]
        assert result.notices == ()

    def test_a_mended_call_moves_to_the_valid_ones(self):
        mended = with_part(dragoman.read(STANDARD), 2, 5, arguments={"bin": 2})
        data = dragoman.write(mended, to="langchain").data[2]["data"]
        assert data["tool_calls"] == [call("c1", bin=1), call("c2", bin=2)]
        assert not data.get("invalid_tool_calls")

    def test_a_call_added_to_a_chunk_survives_loading(self):
        conversation = dragoman.read([chunk(tool_call_chunks=[piece(0, "{}", "c1", "count")])])
        (turn,) = conversation.messages
        turn = attrs.evolve(turn, parts=[*turn.parts, ToolCall("weigh", id="c2")])
        edited = attrs.evolve(conversation, messages=[turn])
        (built,) = dragoman.write(edited, to="langchain", objects=True).data
        assert [c["name"] for c in built.tool_calls] == ["count", "weigh"]

    @pytest.mark.parametrize(
        "kwargs",
        [
            {"function_call": raw_call("c1", "{}")["function"]},
            {"tool_calls": [raw_call("c1", "{}")]},
        ],
    )
    def test_an_added_call_hides_none_that_is_only_in_the_kwargs(self, kwargs):
        conversation = dragoman.read([saved("ai", additional_kwargs=kwargs)])
        (turn,) = conversation.messages
        turn = attrs.evolve(turn, parts=[*turn.parts, ToolCall("weigh", id="c2")])
        edited = attrs.evolve(conversation, messages=[turn])
        (built,) = dragoman.write(edited, to="langchain", objects=True).data
        assert [listed["name"] for listed in built.tool_calls] == ["count", "weigh"]

    def test_a_legacy_call_in_a_state_is_written_with_ids(self):
        built = dragoman.convert({"messages": LEGACY}, to="langchain", objects=True).data
        assert built[3].tool_calls[0]["id"] == built[4].tool_call_id


class TestBlocks:
    @pytest.mark.parametrize(
        ("sample", "expected"),
        [
            (ANTHROPIC, "Reasoning Reasoning ToolCall ToolCall"),
            (RESPONSES, "Reasoning ServerToolCall ToolCall ToolCall"),
            (GOOGLE, "Reasoning ServerToolCall ServerToolResult ToolCall"),
            (BEDROCK, "Reasoning ToolCall"),
        ],
    )
    def test_each_providers_blocks_are_read(self, sample, expected):
        messages = dragoman.read(sample).messages
        assert kinds(messages[1]) == expected.split()
        assert "Media" in kinds(messages[0])
        assert not any("Unknown" in kinds(message) for message in messages)

    def test_blocks_are_judged_one_by_one(self):
        blocks = [
            {"type": "image", "base64": PNG, "mime_type": "image/png"},
            {"type": "image", "source_type": "base64", "data": PNG, "mime_type": "image/png"},
            {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}},
            {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}},
            {"image": {"format": "png", "source": {"bytes": PNG}}},
            {"inline_data": {"mime_type": "image/png", "data": PNG}},
            {"type": "media", "mime_type": "image/png", "data": PNG},
        ]
        document = [saved("human", blocks)]
        image = dragoman.Media("image", media_type="image/png", data=PNG)
        assert dragoman.read(document).messages == (HumanMessage([image] * len(blocks)),)
        assert dragoman.convert(document, to="langchain").data == document

    def test_results_in_a_human_message_are_not_the_users_words(self):
        messages = dragoman.read(ANTHROPIC).messages[2:]
        assert [(m.role, m.text) for m in messages] == [
            ("tool", "7"),
            ("tool", "Locked."),
            ("user", "Go on."),
        ]
        built = dragoman.convert({"messages": ANTHROPIC}, to="langchain", objects=True).data
        assert [(m.type, m.text) for m in built[2:]] == [
            ("tool", "7"),
            ("tool", "Locked."),
            ("human", "Go on."),
        ]

    @pytest.mark.parametrize("target", ["anthropic", "openai-responses", "gemini"])
    @pytest.mark.parametrize(
        ("sample", "signature", "home"),
        [
            (ANTHROPIC, "c2ln", "anthropic"),
            (BEDROCK, "YmVk", "anthropic"),
            (RESPONSES, "Z0FB", "openai-responses"),
            (GOOGLE, "Z2Vt", "gemini"),
            (GOOGLE, "Y2FsbA==", "gemini"),
        ],
    )
    def test_a_signature_goes_to_its_issuer_alone(self, sample, signature, home, target):
        assert (signature in json.dumps(dragoman.convert(sample, to=target).data)) == (
            target == home
        )

    def test_claudes_thinking_comes_back_through_langchain(self):
        thoughts = [
            {"type": "thinking", "thinking": "Hm.", "signature": "YQ=="},
            {"type": "thinking", "thinking": "", "signature": "Yg=="},
            {"type": "redacted_thinking", "data": "Yw=="},
            {"type": "text", "text": "No."},
        ]
        history = [{"role": "user", "content": "Is 9 prime?"}]
        history.append({"role": "assistant", "content": thoughts})
        built = dragoman.convert(history, to="langchain", source="anthropic", objects=True).data
        assert built[1].response_metadata["model_provider"] == "anthropic"
        assert dragoman.convert(built, to="anthropic").data["messages"] == history

    def test_a_signature_that_the_message_cant_attribute_is_reported(self):
        parts = [Reasoning("Hm.", signature=Signature(who, value=who)) for who in ("xai", "google")]
        result = dragoman.write(Conversation([AIMessage(parts)]), to="langchain")
        assert [part.signature for part in dragoman.read(result.data).messages[0].parts] == [
            parts[0].signature,
            None,
        ]
        assert codes(result.notices) == ["signature-dropped"]

    @pytest.mark.parametrize(
        "part",
        [
            dragoman.ServerToolResult("7", signature=Signature("google", value="c2ln")),
            Reasoning("", redacted=True, signature=Signature("openai", value="c2ln")),
        ],
    )
    def test_a_signed_part_is_read_as_it_was_written(self, part):
        built = dragoman.write(Conversation([AIMessage([part])]), to="langchain", objects=True)
        assert dragoman.read(built.data).messages[0].parts == (part,)

    @pytest.mark.parametrize("kind", ["executable_code", "code_execution_result"])
    def test_geminis_code_keeps_its_signature(self, kind):
        block = {"type": kind, kind: "7", "extras": {"signature": "c2ln"}}
        document = [saved("ai", [block], response_metadata={"model_provider": "google_genai"})]
        (part,) = dragoman.read(document).messages[0].parts
        assert part.signature == Signature("google", value="c2ln")
        assert dragoman.convert(document, to="langchain").data == document

    @pytest.mark.parametrize("kind", ["file", "text", "image", "document", "json"])
    def test_a_tools_data_with_a_blocks_type_is_data(self, kind):
        from langgraph.prebuilt.tool_node import msg_content_output

        listing = [{"type": kind, "path": "bins/1", "size": 3}]
        document = [saved("tool", msg_content_output(listing), tool_call_id="c1")]
        assert document[0]["data"]["content"] == listing  # LangGraph takes it for blocks.
        assert json.loads(dragoman.read(document).messages[0].text) == listing
        assert dragoman.convert(document, to="langchain").data == document

    def test_media_that_gets_another_source_is_written_anew(self):
        edited = with_part(dragoman.read(STANDARD), 1, 3, url=None, data=PNG)
        block = dragoman.write(edited, to="langchain").data[1]["data"]["content"][3]
        assert block == {"type": "image", "base64": PNG, "mime_type": "image/png"}

    def test_what_additional_kwargs_hold_is_read(self):
        kwargs = {
            "reasoning": {"type": "reasoning", "id": "rs_1", "summary": []},
            "reasoning_details": [{"type": "reasoning.text", "text": "Hm."}],
            "reasoning_content": "Hm.",
            "tool_outputs": [{"type": "web_search_call", "id": "ws_1", "status": "completed"}],
            "refusal": "No.",
            "audio": {"id": "a1", "transcript": "Sorry.", "data": "UklGRg=="},
        }
        document = [saved("ai", additional_kwargs=kwargs)]
        (turn,) = dragoman.read(document).messages
        assert kinds(turn) == "Reasoning Reasoning ServerToolCall Refusal Text Media".split()
        assert dragoman.convert(document, to="langchain").data == document


class TestMetadata:
    def test_model_usage_and_finish_reason_are_read(self):
        turn = dragoman.read(STANDARD).messages[2]
        assert (turn.model, turn.finish_reason) == ("claude-sonnet-4-5", "tool_calls")
        assert turn.usage == dragoman.Usage(9, output_tokens=4, cached_tokens=2)

    def test_an_unknown_finish_reason_is_in_a_notice(self):
        document = [saved("ai", "Hm.", response_metadata={"finish_reason": "tired"})]
        assert dragoman.read(document).messages[0].finish_reason == "other"
        assert "tired" in str([n.value for n in dragoman.convert(document, to="ragas").notices])

    def test_a_missing_count_is_not_invented(self):
        turn = AIMessage("Hi", usage=dragoman.Usage(5))
        result = dragoman.write(Conversation([turn]), to="langchain")
        assert result.data[0]["data"]["usage_metadata"] is None
        assert codes(result.notices) == ["usage-dropped"]


class TestChunks:
    @given(st.data())
    def test_chunks_read_as_langchains_own_sum(self, data):
        from langchain_core.messages import AIMessageChunk

        def cuts(text):
            points = sorted(data.draw(st.sets(st.integers(1, len(text) - 1), max_size=3)))
            return [text[a:b] for a, b in zip([0, *points], [*points, None], strict=True)]

        fields = [
            {"content": [{"type": "reasoning", "reasoning": words, "index": 0}]}
            for words in cuts("Two bins to count.")
        ]
        fields += [{"content": [{"type": "text", "text": w, "index": 1}]} for w in cuts("On it.")]
        for index in range(2):
            first, *rest = cuts(json.dumps({"bin": index, "item": "歯車"}))
            pieces = [piece(index, first, f"c{index}", "count"), *(piece(index, r) for r in rest)]
            fields += [{"content": [], "tool_call_chunks": [p]} for p in pieces]
        usage = {"input_tokens": 2, "output_tokens": 1, "total_tokens": 3}
        fields += [{"content": [], "usage_metadata": usage}] * 2
        fields.append({"content": [], "chunk_position": "last"})
        chunks = [AIMessageChunk(id="lc_run--1", **each) for each in fields]
        conversation = dragoman.read(chunks)
        assert conversation == dragoman.read([sum(chunks[1:], chunks[0])])
        assert conversation.notices == ()

    def test_interleaved_streams_are_told_apart_by_id(self):
        chunks = [chunk(words, f"lc_run--{n % 2}") for n, words in enumerate("aAbB")]
        assert [m.text for m in dragoman.read(chunks).messages] == ["ab", "AB"]

    def test_the_providers_id_and_the_runs_are_one_message(self):
        chunks = [chunk(id="resp_1"), chunk("Hi"), chunk("!", chunk_position="last")]
        assert dragoman.read(chunks).messages == (AIMessage("Hi!", id="resp_1"),)

    def test_an_empty_chunk_with_an_items_id_starts_no_message(self):
        chunks = [chunk("Hi", "resp_1"), chunk([], "msg_2"), chunk("!", "resp_1")]
        assert dragoman.read(chunks).messages == (AIMessage("Hi!", id="resp_1"),)

    def test_a_cut_off_stream_gives_what_arrived(self):
        conversation = dragoman.read(STREAM[:2])
        (turn,) = conversation.messages
        assert (turn.text, turn.tool_calls[0].raw_arguments) == ("Let me count.", '{"bin"')
        assert turn.tool_calls[0].arguments is None
        assert codes(conversation.notices) == ["stream-cut-off"]

    def test_a_stream_is_written_as_a_whole_message(self):
        (turn,) = dragoman.convert(STREAM, to="langchain", objects=True).data
        assert (turn.type, turn.content) == ("ai", "Let me count.")
        assert turn.tool_calls == [call("c1", bin=1)]
