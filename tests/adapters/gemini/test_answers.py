"""A turn reads the same however Gemini cut it up, with the calls that Google ran for it."""

import attrs
import pytest
from google.genai import types
from tests.adapters.gemini.samples import (
    PNG_TEXT,
    SIGNED,
    call,
    chunk,
    in_snake_case,
    model,
    result,
    user,
)

import dragoman
from dragoman import AIMessage, HumanMessage, Reasoning, ServerToolCall, ServerToolResult, Text

ANSWER = "Bin 4 is here. Go to the left wall."
STREAMED = [
    user("Where?", "Be brief."),
    model({"text": "Look it ", "thought": True}),
    model({"text": "up.", "thought": True}, "One mo"),
    model("ment."),
    model(call(bin=4)),
    user(result(output="left")),
    model("On the le"),
    model("ft", " wall."),
    model({"text": "", "thoughtSignature": SIGNED}),
]


def texts(data):
    return [message.text for message in dragoman.read(data).messages]


def test_an_answer_reads_the_same_wherever_it_is_cut():
    for place in range(1, len(ANSWER)):
        head, tail = ANSWER[:place], ANSWER[place:]
        for turn in ([model(head), model(tail)], [model(head, tail)]):
            history = [user("Where?"), *turn]
            assert texts(history) == ["Where?", ANSWER]
            assert dragoman.convert(history, to="gemini").data == {"contents": history}


@pytest.mark.parametrize(
    "spell", [dict, in_snake_case, lambda c: types.Content(**c).model_dump(mode="json")]
)
def test_a_streamed_chat_has_whole_turns_and_comes_back(spell):
    history = list(map(spell, STREAMED))
    assert texts(history) == ["Where?\nBe brief.", "One moment.", "left", "On the left wall."]
    assert dragoman.read(history).messages[1].parts[0] == Reasoning("Look it up.")
    stored = dragoman.convert(history, to="dragoman").data
    back = dragoman.convert(stored, to="gemini", shape="messages")
    assert (back.data, back.notices) == (history, ())


def test_an_edited_answer_is_one_content_and_the_others_keep_their_cuts():
    read = dragoman.read(STREAMED)
    edited = attrs.evolve(read, messages=[*read.messages[:-1], read.messages[-1].with_text("No.")])
    assert dragoman.write(edited, to="gemini").data["contents"] == [*STREAMED[:6], model("No.")]


def test_separate_texts_do_not_run_together():
    assert texts([user("Hi."), model("Hello."), model("Ready?")]) == ["Hi.", "Hello.", "Ready?"]
    history = [HumanMessage("Count."), AIMessage(["one", "two"]), AIMessage("three")]
    assert texts(dragoman.convert(history, to="gemini").data) == ["Count.", "one\ntwo\nthree"]


def test_a_bot_is_the_model():
    history = {"contents": [user("Hi."), {**model("Hello."), "role": "bot"}]}
    assert [m.role for m in dragoman.read(history).messages] == ["user", "assistant"]
    assert dragoman.convert(history, to="gemini").data == history


SOURCE = {"web": {"uri": "https://example.com/a"}}
SEARCH = {"webSearchQueries": ["bins"], "groundingChunks": [SOURCE]}


def test_grounding_is_a_call_with_its_result():
    pages = [{"retrievedUrl": "https://example.com/b", "urlRetrievalStatus": "OK"}]
    reply = chunk("Seven.", groundingMetadata=SEARCH, urlContextMetadata={"urlMetadata": pages})
    assert dragoman.read(reply).messages[0].parts[:-1] == (
        ServerToolCall("google_search", arguments={"queries": ["bins"]}),
        ServerToolResult([SOURCE], name="google_search"),
        ServerToolCall("url_context", arguments={"urls": ["https://example.com/b"]}),
        ServerToolResult(pages, name="url_context"),
    )


def test_a_search_that_has_a_part_too_is_one_call():
    part = {"toolCall": {"toolType": "GOOGLE_SEARCH_WEB", "args": {"queries": ["bins"]}}}
    parts = dragoman.read(chunk(part, "Seven.", groundingMetadata=SEARCH)).messages[0].parts
    assert [type(part) for part in parts] == [ServerToolCall, Text]


@pytest.mark.parametrize(
    "segment",
    [
        {"partIndex": 1, "startIndex": 2, "endIndex": 8},
        {"startIndex": 2, "endIndex": 8, "text": "大阪"},
        {"startIndex": 11, "endIndex": 17, "text": "大阪"},
    ],
)
def test_a_citation_finds_its_words_in_joined_text(segment):
    supports = [{"segment": segment, "groundingChunkIndices": [0]}]
    reply = chunk("東京 an", "d 大阪", groundingMetadata=SEARCH | {"groundingSupports": supports})
    text = dragoman.read(reply).messages[0].parts[-1]
    assert text.text[text.citations[0].start : text.citations[0].end] == "大阪"


def test_unknown_keys_beside_a_source_are_reported():
    grounding = {"groundingChunks": [{"web": SOURCE["web"], "rank": "first"}]}
    stored = dragoman.read(chunk("Seven.", groundingMetadata=grounding)).messages[0].parts[-1]
    notices = dragoman.convert([AIMessage([stored])], to="openai-chat").notices
    assert "first" in repr([notice.value for notice in notices])


def test_tokens_of_tools_results_are_input():
    usage = {"promptTokenCount": 10, "toolUsePromptTokenCount": 500, "candidatesTokenCount": 2}
    assert (
        dragoman.read(chunk("7") | {"usageMetadata": usage}).messages[0].usage.input_tokens == 510
    )


@pytest.mark.parametrize("sound", [{}, {"inlineData": {"mimeType": "audio/wav", "data": PNG_TEXT}}])
def test_a_transcript_is_text(sound):
    spoken = {"audioTranscription": {"text": "Count.", "finished": True}}
    request = {
        "contents": [user(sound | spoken), model(sound | spoken), model(call()), user(result())]
    }
    assert texts(request)[:2] == ["Count.", "Count."]
    assert dragoman.convert(request, to="gemini").data == request
