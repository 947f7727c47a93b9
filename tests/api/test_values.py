"""Text, arguments, schemas and names arrive as they were, or with a notice of the right kind."""

import pytest

import dragoman
from dragoman import AIMessage, Citation, HumanMessage, Text, ToolCall, convert

WRITTEN = [info.name for info in dragoman.describe() if info.shapes]
ASK = {"role": "user", "content": "Go."}


def codes(result, *kinds):
    return [notice.code for notice in result.notices if notice.kind in kinds]


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (["It is **", Text("green", citations=[Citation("u")]), "**"], "It is **green**"),
        (["It is ", "green", "."], "It is green."),
        (["First.", "Second."], "First.\nSecond."),
        (["Wait ", ToolCall("f"), "Done."], "Wait \nDone."),
        ([Text("One.", citations=[Citation("u", start=0, end=4)]), "Two."], "One.\nTwo."),
    ],
)
def test_a_models_text_is_joined_where_it_was_cut(parts, text):
    assert AIMessage(parts).text == text


def test_a_users_blocks_stay_apart():
    assert HumanMessage(["Read this: ", "A page."]).text == "Read this: \nA page."


@pytest.mark.parametrize("target", WRITTEN)
def test_a_cited_answer_is_the_same_in_every_format(target):
    cited = [Text(text, citations=[Citation("https://h.example")]) for text in ("green", "tall")]
    run = [HumanMessage("Well?"), AIMessage(["It is *", cited[0], " ", cited[1], "*"])]
    assert dragoman.read(convert(run, to=target).data).messages[1].text == "It is *green tall*"


@pytest.mark.parametrize("target", WRITTEN)
def test_a_subclass_of_a_part_is_that_part(target):
    class Marked(Text):
        pass

    assert "Hello" in repr(convert([HumanMessage([Marked("Hello")])], to=target).data)


@pytest.mark.parametrize(
    ("message", "loud"),
    [
        ({"role": "user", "speech": "Hi."}, ["words-dropped"]),
        ({"role": "user", "spoken": "Hi."}, ["words-dropped"]),
        ({**ASK, "note": {"afterthought": "And take the dog."}}, ["words-dropped"]),
        ({**ASK, "note": "犬も連れて行って"}, ["words-dropped"]),
        ({**ASK, "x-trace": "ab12", "created_at": "1 May 2026"}, []),
        ({"role": "user", "content": '{"a": "x \\"y\\" z"}', "raw": {"a": 'x "y" z'}}, []),
        ({"role": "user", "content": "Take the dog.", "raw": "Take the dog."}, []),
    ],
)
def test_words_under_an_unknown_key_are_content(message, loud):
    assert codes(convert([message], to="ragas"), "content") == loud


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"bin": 1, "bin": 2}', "argument-dropped"),
        ('{"at": {"bin": 1, "bin": 2}}', "argument-dropped"),
        ('{"price": 0.12345678901234567890123}', "number-rounded"),
        ('{"price": 1e-999}', "number-rounded"),
        ('{"price": 1.50, "at": {"id": 123456789012345678901234567890, "t": "1:2"}}', None),
    ],
)
def test_what_parsing_changes_in_arguments_is_reported(text, code):
    run = [HumanMessage("Go."), AIMessage([ToolCall.from_json("f", text, id="c")])]
    altered = {"argument-dropped", "number-rounded"}
    for target in ("anthropic", "ragas", "langchain", "vercel-ai", "openai-chat"):
        found = altered.intersection(notice.code for notice in convert(run, to=target).notices)
        assert found == ({code} if code and target != "openai-chat" else set()), target


def test_arrows_nulls_are_no_part_of_a_schema():
    bin = {"type": "integer", "enum": None, "default": None}
    padded = {"type": "object", "properties": {"bin": bin, "default": None}, "required": None}
    tools = [{"type": "function", "function": {"name": "f", "parameters": padded}}]
    request = {"messages": [ASK], "tools": tools}
    clean = {"type": "object", "properties": {"bin": {"type": "integer"}}}
    assert dragoman.read(request).tools[0].parameters == clean
    assert convert(request, to="openai-chat").data == request
    optional = {"type": "object", "properties": {"bin": {"default": None, "enum": [1, None]}}}
    tools[0]["function"]["parameters"] = optional
    assert dragoman.read(request).tools[0].parameters == optional


def test_renaming_a_tool_leaves_equal_strings_alone():
    request = {
        "model": "claude-x",
        "max_tokens": 9,
        "stop_sequences": ["a.b"],
        "metadata": {"name": "a.b"},
        "messages": [ASK],
        "tools": [{"name": "a.b", "input_schema": {"type": "object"}}],
        "tool_choice": {"type": "tool", "name": "a.b"},
    }
    out = convert(request, to="anthropic", repair=True).data
    assert (out["stop_sequences"], out["metadata"]) == (["a.b"], {"name": "a.b"})
    assert out["tool_choice"]["name"] == out["tools"][0]["name"] == "a_b"


def test_a_dialect_does_not_take_over_detection():
    from dragoman_adapters.openai_chat import OpenAIChat

    class Acme(OpenAIChat):
        name, dialect_of = "acme", "openai-chat"

        def read_message(self, fields):
            return HumanMessage("Something else.")

    registry = dragoman.Registry()
    registry.register(Acme())
    assert registry.read([ASK]).source == "openai-chat"
    assert registry.read([{**ASK, "role": "tool", "tool_call_id": "c"}]).source == "openai-chat"


def test_a_whole_number_is_a_number():
    fields = dragoman.toolkit.Fields(
        {"degrees": 70}, dragoman.ReadContext(dragoman.Adapter(), None)
    )
    assert fields.take("degrees", float) == 70


def test_the_lost_id_of_a_call_that_the_provider_ran_is_reported():
    search = dragoman.ServerToolCall("search", id="ws_1", arguments={"q": "x"})
    result = convert([HumanMessage("Go."), AIMessage([search, "Found."])], to="ragas")
    assert ("id-dropped", "ws_1") in [(notice.code, notice.value) for notice in result.notices]
