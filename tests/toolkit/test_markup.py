"""Open models' markup is read in every format, and goes back as it was."""

import attrs
import pytest
from tests.support.run import calls_of

import dragoman
from dragoman import Reasoning, Text, ToolCall

CALL = '<tool_call>\n{"name": "count", "arguments": {"bin": 1}}\n</tool_call>'
RESULT = "<tool_response>\n7\n</tool_response>"
TOOLS = [{"type": "function", "function": {"name": "count"}}]


def chat(*texts):
    return [
        {"role": ("user", "assistant")[index % 2], "content": text}
        for index, text in enumerate(texts)
    ]


def in_format(texts, format):
    """The texts as they are in the format, written without being read first."""
    kinds = (dragoman.HumanMessage, dragoman.AIMessage)
    messages = [kinds[index % 2](text) for index, text in enumerate(texts)]
    return dragoman.write(dragoman.Conversation(messages), to=format).data


RUN = (
    "Count.",
    f"<think>\nTwo bins.\n</think>\n\nOne moment.\n{CALL}\n{CALL.replace('1', '2')}",
    f"{RESULT}\n{RESULT.replace('7', '9')}",
    "<think>\n\n</think>\n\nSixteen.",
)
FORMATS = """openai-chat openai-responses anthropic gemini bedrock mistral cohere langchain ragas
    sharegpt huggingface alpaca pydantic-ai vercel-ai llamaindex haystack""".split()


@pytest.mark.parametrize("format", FORMATS)
def test_markup_is_read_and_comes_back(format):
    given = in_format(RUN, format)
    read = dragoman.read(given, format)
    _, turn, seven, nine, answer = read.messages
    assert turn.parts[:2] == (Reasoning("Two bins."), Text("One moment."))
    assert calls_of(read) == [("count", {"bin": 1}), ("count", {"bin": 2})]
    assert [(m.role, m.name, m.text) for m in (seven, nine)] == [
        ("tool", "count", "7"),
        ("tool", "count", "9"),
    ]
    assert answer.parts == (Text("Sixteen."),)
    for conversation in (read, dragoman.write(read, to="dragoman").data):
        result = dragoman.convert(conversation, to=format)
        assert result.data == given
        assert {notice.code for notice in result.notices} <= {"last-turn-not-user"}


@pytest.mark.parametrize(
    "said",
    [
        '<tool_call>{"arguments":{"bin":1},"name":"count"}</tool_call>',
        ' <tool_call> {"name": "count", "parameters": {"bin": 1}, "id": "a"} </tool_call>\nWait.',
        '<tool_call>{"name": "count", "arguments": "{\\"bin\\": 1}"}</tool_call>',
        '<tool_call>{ "name" : "count", "arguments": {"bin": 1}, "type": "x" }</tool_call>',
        f"<think></think>{CALL}",
    ],
)
def test_spellings_of_a_call(said):
    given = chat("Count.", said, RESULT)
    assert calls_of(dragoman.read(given)) == [("count", {"bin": 1})]
    assert dragoman.convert(given, to="openai-chat", shape="messages").data == given
    assert dragoman.check(given) == []


def test_a_closing_tag_among_the_arguments():
    said = '<tool_call>{"name": "say", "arguments": {"a": "</tool_call>"}}</tool_call>'
    assert calls_of(dragoman.read(chat("Go.", said, RESULT))) == [("say", {"a": "</tool_call>"})]


def test_an_unanswered_call_needs_a_declared_tool_or_a_record():
    history = chat("Count.", CALL)
    assert calls_of(dragoman.read(history)) == []
    assert calls_of(dragoman.read({"model": "m", "messages": history})) == []
    assert len(calls_of(dragoman.read({"model": "m", "messages": history, "tools": TOOLS}))) == 1
    assert len(calls_of(dragoman.read({"messages": history}))) == 1


@pytest.mark.parametrize(
    "said",
    [
        f"```xml\n{CALL}\n```",
        'Write `<tool_call>{"name": "count"}</tool_call>`',
        'It sends <tool_call>{"name": "count"}</tool_call> and waits.',
        '> <tool_call>{"name": "count"}</tool_call>',
        "Calls go between <tool_call> and </tool_call>.",
        "Qwen writes <think>so</think> first.",
        "<think> is a tag.",
    ],
)
def test_quoted_markup_stays_text(said):
    read = dragoman.read({"messages": chat("<think>x</think>?", said), "tools": TOOLS})
    assert [m.parts for m in read.messages] == [(Text("<think>x</think>?"),), (Text(said),)]
    assert read.notices == ()


def test_thinking_that_was_cut_off_is_no_answer():
    given = chat("Count.", "<think>\nFirst I ")
    assert dragoman.read(given).messages[1].parts == (Reasoning("First I "),)
    assert dragoman.convert(given, to="openai-chat", shape="messages").data == given


def test_a_block_that_cannot_be_read_is_reported():
    read = dragoman.read(chat("Count.", f'{CALL}<tool_call>{{"name": </tool_call>', RESULT))
    assert (calls_of(read), [n.code for n in read.notices]) == ([], ["calls-missing"])


def test_edits_reach_the_tags():
    read = dragoman.read(chat("Count.", CALL, RESULT))
    question, turn, result = read.messages
    call = attrs.evolve(turn.parts[0], arguments={"bin": 5})
    edited = [question, attrs.evolve(turn, parts=[call]), result.with_text("8")]
    out = dragoman.write(attrs.evolve(read, messages=edited), to="openai-chat", shape="messages")
    assert out.data == chat("Count.", CALL.replace("1", "5"), RESULT.replace("7", "8"))


def test_another_format_gets_real_calls():
    data = dragoman.convert(chat(*RUN), to="anthropic").data
    assert dragoman.check(data) == []
    assert isinstance(dragoman.read(data).messages[1].parts[-1], ToolCall)
    assert "<t" not in str(data)


def test_a_reply_keeps_its_tags_for_its_own_format():
    message = {"role": "assistant", "content": "<think>Hm.</think>No."}
    reply = {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}
    assert dragoman.read(reply).messages[0].text == "No."
    out = dragoman.convert(reply, to="openai-chat", shape="response").data
    assert out["choices"][0]["message"]["content"] == message["content"]


def test_tagged_arguments_of_an_undeclared_tool_stay_text():
    call = "<tool_call><function=f><parameter=zip>10115</parameter></function></tool_call>"
    given = chat("Count.", call, RESULT)
    assert dragoman.read(given).messages[1].tool_calls[0].arguments == {"zip": "10115"}
    assert dragoman.convert(given, to="openai-chat", shape="messages").data == given
    cut = dragoman.read(chat("Count.", call.replace("</parameter>", ""), RESULT))
    assert [notice.code for notice in cut.notices] == ["calls-missing"]
