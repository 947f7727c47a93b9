import json

import pytest
from tests.support.spans import (
    calling,
    calls_for,
    codes,
    flattened,
    otlp,
    outline,
    result,
    span,
    text,
)

import dragoman
from dragoman import Media, Reasoning, Signature, Text, ToolCall
from dragoman.testing import AdapterTests

ASK, DONE = text("user", "Bolts?"), text("assistant", "412.")
HISTORY = [ASK, calling("a", item="bolt"), result("a", "412 in bin A"), DONE]
LLM = {"openinference.span.kind": "LLM"}


def blocks(side, role, *contents):
    lead = f"llm.{side}_messages.0.message"
    return {f"{lead}.role": role} | {
        f"{lead}.contents.{n}.message_content.{key}": value
        for n, content in enumerate(contents)
        for key, value in content.items()
    }


RICH = {
    **LLM,
    "llm.model_name": "claude-sonnet-4-5",
    "llm.tools.0.tool.json_schema": '{"name": "photo", "input_schema": {"type": "object"}}',
    **blocks(
        "input",
        "user",
        {"type": "image", "image.image.url": "data:image/png;base64,iVBORw0K"},
        {"type": "audio", "audio.audio.url": "https://example.com/a.wav"},
        {"type": "document", "document.document.content": "Bin A", "document.document.name": "a"},
        {"type": "hologram"},
    ),
    **blocks(
        "output",
        "model",
        {"type": "reasoning", "text": "Look.", "signature": "c2ln"},
        {"type": "reasoning", "data": "c2VjcmV0"},
        {"type": "text", "text": "412."},
    ),
    "llm.output_messages.0.message.content": "412.",
}


class TestOpenInference(AdapterTests):
    format = "openinference"
    readings = [
        RICH,
        otlp(
            [span(id, each, trace=id) for id, each in enumerate(calls_for(HISTORY, flattened), 1)]
        ),
    ]


def test_blocks():
    conversation = dragoman.read(RICH)
    user, model = conversation.messages
    assert user.parts[:3] == (
        Media("image", media_type="image/png", data="iVBORw0K"),
        Media("audio", url="https://example.com/a.wav"),
        Media("document", media_type="text/plain", filename="a", data=b"Bin A"),
    )
    assert isinstance(user.parts[3], dragoman.Unknown)
    assert model.parts == (
        Reasoning("Look.", signature=Signature("anthropic", value="c2ln")),
        Reasoning(signature=Signature("anthropic", value="c2VjcmV0"), redacted=True),
        Text("412."),
    )
    assert conversation.tools == (dragoman.Tool("photo", parameters={"type": "object"}),)


def test_attributes_made_by_the_conventions_own_package():
    from openinference.instrumentation import get_llm_attributes, get_span_kind_attributes

    call = {"id": "a", "function": {"name": "count_stock", "arguments": {"item": "bolt"}}}
    image = {"type": "image", "image": {"url": "https://example.com/a.png"}}
    attributes = get_span_kind_attributes("llm") | get_llm_attributes(
        model_name="gpt-4o",
        input_messages=[{"role": "user", "contents": [{"type": "text", "text": "Bolts?"}, image]}],
        output_messages=[{"role": "assistant", "tool_calls": [call]}],
        token_count={"prompt": 3, "completion": 4},
        tools=[{"json_schema": {"type": "function", "function": {"name": "count_stock"}}}],
    )
    conversation = dragoman.read(attributes)
    user, model = conversation.messages
    assert user.parts == (Text("Bolts?"), Media("image", url="https://example.com/a.png"))
    assert model.parts == (ToolCall.from_json("count_stock", '{"item": "bolt"}', id="a"),)
    assert (model.model, model.usage) == ("gpt-4o", dragoman.Usage(3, output_tokens=4))
    assert conversation.tools == (dragoman.Tool("count_stock"),)


def test_the_names_of_media_and_signatures_are_the_conventions():
    from openinference.semconv import trace

    classes = [cls for name, cls in vars(trace).items() if name.endswith("Attributes")]
    known = {value for cls in classes for name, value in vars(cls).items() if name.isupper()}
    for key in (key for key in RICH if "message_content" in key):
        words = key[key.index("message_content") :].split(".")
        assert {".".join(words[:2]), ".".join(words[2:] or words)} <= known


def test_indices_sort_as_numbers():
    request = [text("user", str(n)) for n in range(12)]
    attributes = dict(sorted(flattened(request, DONE).items()))
    assert outline(dragoman.read(attributes)) == [*map(str, range(12)), "412."]


def test_parallel_calls_that_are_split_into_messages():
    calls = [calling("a"), calling("b")]
    spans = [
        flattened([ASK], *calls),
        flattened([ASK, *calls, result("a", "1"), result("b", "2")], DONE),
    ]
    assert outline(dragoman.read(spans)) == ["Bolts?", ["count_stock"] * 2, "1", "2", "412."]


def test_several_choices():
    response = json.dumps({"choices": [{}, {}]})
    attributes = flattened([ASK], DONE, text("assistant", "Many.")) | {"output.value": response}
    conversation = dragoman.read(attributes)
    assert (outline(conversation), codes(conversation)) == (["Bolts?", "412."], ["choices-dropped"])


def test_a_refusal_that_only_the_raw_response_holds():
    response = {"choices": [{"message": {"role": "assistant", "refusal": "No."}}]}
    attributes = flattened([ASK], {"role": "assistant", "parts": []})
    conversation = dragoman.read(attributes | {"output.value": json.dumps(response)})
    assert conversation.messages[-1].parts == (dragoman.Refusal("No."),)


@pytest.mark.parametrize(
    "attributes",
    [
        {"llm.prompts": ["Bolts?"], "output.value": "412."},
        {"llm.prompts.0.prompt.text": "Bolts?", "llm.choices.0.completion.text": "412."},
        {"input.value": "Bolts?", "output.value": "412.", "openinference.span.kind": "AGENT"},
    ],
)
def test_bare_text(attributes):
    assert outline(dragoman.read(LLM | attributes)) == ["Bolts?", "412."]


def test_a_cut_span_whose_raw_request_is_cut_too():
    attributes = flattened([ASK], DONE) | {"input.value": '{"messages": [{"role": "us'}
    conversation = dragoman.read(span(1, attributes, droppedAttributesCount=9))
    assert (outline(conversation), codes(conversation)) == (["Bolts?", "412."], ["content-missing"])
    assert conversation.notices[0].value["value"] == attributes["input.value"]
