"""Conversations from elsewhere, the service's rules, and the real client."""

import attrs
import pytest
from tests.adapters.openai_responses.samples import IMAGE_URL, LOCAL, PNG, REQUESTS, SCHEMA
from tests.support.responses import (
    call,
    fits_sdk,
    output,
    response,
    said,
    scripted,
    thought,
    user,
)
from tests.support.run import RUN
from tests.support.server import serve

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Refusal,
    Signature,
    Tool,
    ToolCall,
    ToolMessage,
)

FORMAT = "openai-responses"

RICH = Conversation(
    [
        *RUN.messages,
        HumanMessage(
            [
                "And these?",
                Media("image", data=PNG),
                Media("image", url="https://example.com/a.png"),
                Media("document", data=b"%PDF-1.7"),
                Media("document", url="https://example.com/a.pdf"),
                Media("audio", media_type="audio/wav", data=b"RIFF"),
            ]
        ),
        AIMessage(["One.", "Two.", ToolCall("stock.photo", id="x" * 70)]),
        ToolMessage(["Here.", Media("image", data=PNG)], tool_call_id="x" * 70),
        AIMessage(Refusal("I can't say.")),
    ],
    tools=[Tool("count_stock", description="Counts.", parameters=SCHEMA), Tool("stock.photo")],
)


def codes(notices):
    return [(notice.kind, notice.code) for notice in notices]


@pytest.mark.parametrize("request_", REQUESTS)
def test_the_samples_are_what_the_sdk_declares(request_):
    assert fits_sdk(request_)
    assert dragoman.check(request_) == []


def test_output_fits_the_sdks_types():
    result = dragoman.write(RICH, to=FORMAT)
    assert fits_sdk(result.data)
    assert not fits_sdk({"input": [{**result.data["input"][0], "name": "x"}]})
    assert {notice.kind for notice in result.notices} == {"change"}
    assert dragoman.check(result.data) == []
    assert result.data["input"][8] == {"role": "assistant", "content": "One.\nTwo."}
    assert result.data["tools"][1] == {
        "type": "function",
        "name": "stock_photo",
        "parameters": None,
        "strict": False,
    }


@pytest.mark.parametrize("given", [RICH, *REQUESTS])
def test_the_real_client_sends_what_was_written(given):
    import openai

    arguments = dragoman.convert(given, to=FORMAT, objects=True).data
    with serve(scripted([said("Hi.")])) as server:
        openai.OpenAI(base_url=server.url, api_key="none").responses.create(**arguments)
    assert server.bodies == [dragoman.convert(given, to=FORMAT).data]
    if given is RICH:
        assert server.bodies[0]["input"][7]["content"][1]["image_url"] == IMAGE_URL


def test_what_responses_parse_adds_is_not_sent_back():
    import openai
    import pydantic

    class Count(pydantic.BaseModel):
        item: str

    items = [said('{"item": "bolt"}'), call("c", "Count", id="fc_1")]
    with serve(scripted(items)) as server:
        client = openai.OpenAI(base_url=server.url, api_key="none")
        tools = [openai.pydantic_function_tool(Count)]
        parsed = client.responses.parse(model="gpt-5", input="?", text_format=Count, tools=tools)
    assert parsed.output[1].parsed_arguments == Count(item="bolt")
    assert dragoman.convert(parsed, to=FORMAT).data == {"input": items}
    history = [*parsed.output, output("c")]
    assert codes(dragoman.check(history)) == [("problem", "field-illegal")] * 2


BROKEN = {
    "unanswered-call": [user("Hi."), call("c")],
    "orphan-result": [user("Hi."), output("c", id="fco_1", status="completed")],
    "id-illegal": [call("c" * 65), output("c" * 65)],
    "name-illegal": [call("c", "stock.count"), output("c")],
    "block-illegal": [{"role": "assistant", "content": [{"type": "input_text", "text": "Hi."}]}],
    "block-illegal, a user's": [user([{"type": "output_text", "text": "Hi.", "annotations": []}])],
    "block-illegal, chat's": [user([{"type": "text", "text": "Hi."}])],
    "field-illegal": [call("c", id="call_c"), output("c")],
    "field-illegal, null": [thought("Hm.", status=None), said("Hi.")],
    "dangling-reasoning": [user("Hi."), thought("Hm."), user("Well?")],
    "no-messages": [],
}


@pytest.mark.parametrize("name", BROKEN)
def test_one_rule_serves_check_writing_and_repair(name):
    request, code = {"model": "gpt-5", "input": BROKEN[name]}, name.partition(",")[0]
    assert codes(dragoman.check(request)) == [("problem", code)]
    kept = dragoman.convert(request, to=FORMAT)
    assert (kept.data, codes(kept.notices)) == (request, [("problem", code)])
    mended = dragoman.convert(request, to=FORMAT, repair=True).data
    assert dragoman.check(mended) == []
    assert fits_sdk(mended)


@pytest.mark.parametrize(
    "request_",
    [
        {"input": [call("c"), user("Any news?"), output("c")]},
        {"input": [output("c")], "conversation": "conv_1"},
        {"input": [{"type": "item_reference", "id": "fc_1"}, output("c")]},
        {"input": [user("Hi."), thought("Hm."), user("Well?")], "store": False},
        {"prompt": {"id": "pmpt_1"}},
    ],
)
def test_what_the_service_allows_is_no_fault(request_):
    assert dragoman.check(request_, source=FORMAT) == []
    assert dragoman.convert(request_, to=FORMAT, source=FORMAT, repair=True).data == request_


def test_results_from_elsewhere_come_straight_after_their_calls():
    turn, result = AIMessage(ToolCall("f", id="c")), ToolMessage("412", tool_call_id="c")
    written = dragoman.write(Conversation([turn, HumanMessage("Well?"), result]), to=FORMAT)
    assert written.data["input"] == [call("c", "f", "{}"), output("c"), user("Well?")]


@pytest.mark.parametrize(
    ("index", "answer", "kind"),
    [
        (1, "a.txt", "shell_call_output"),
        (3, "Done.", "apply_patch_call_output"),
        (5, Media("image", data=PNG), "computer_call_output"),
        (5, "No screen.", "function_call_output"),
        (7, "/", "local_shell_call_output"),
        (9, "Nothing.", "function_call_output"),
    ],
)
def test_a_new_result_takes_the_type_that_its_call_wants(index, answer, kind):
    conversation = dragoman.read({"input": [LOCAL["input"][index]]})
    messages = [*conversation.messages, ToolMessage(answer)]
    result = dragoman.write(attrs.evolve(conversation, messages=messages), to=FORMAT)
    assert [item["type"] for item in result.data["input"]] == [kind.removesuffix("_output"), kind]
    assert fits_sdk(result.data)
    assert dragoman.check(result.data) == []


def test_a_custom_tools_stand_in_result_is_a_custom_output():
    items = [{"type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "SELECT 1"}]
    mended = dragoman.convert(items, to=FORMAT, repair=True).data["input"]
    assert mended[1]["type"] == "custom_tool_call_output"


@pytest.mark.parametrize("issuer", ["openai", "anthropic", None])
def test_only_openais_own_reasoning_is_written(issuer):
    signature = issuer and Signature(issuer, value="sealed")
    turn = AIMessage([Reasoning("Hm.", signature=signature), "Hi."])
    result = dragoman.write(Conversation([turn]), to=FORMAT)
    assert ("sealed" in str(result.data)) == ("Hm." in str(result.data)) == (issuer == "openai")
    assert codes(result.notices) == (
        [] if issuer == "openai" else [("content", "reasoning-dropped")]
    )


def test_sealed_reasoning_reaches_no_other_provider():
    given = response([thought("Hm.", encrypted_content="sealed"), said("Hi.")])
    for target in ("openai-chat", "mistral", "anthropic", "gemini", "bedrock"):
        assert "sealed" not in str(dragoman.convert(given, to=target, repair=True).data)


@pytest.mark.parametrize(
    "media",
    [
        Media("video", url="https://example.com/a.mp4"),
        Media("audio", url="https://example.com/a.mp3"),
        Media("image", url="s3://bucket/a.png"),
        Media("document", file_id="file_011"),
    ],
)
def test_media_that_openai_cannot_fetch_is_reported(media):
    result = dragoman.write(Conversation([HumanMessage(["See.", media])]), to=FORMAT)
    assert codes(result.notices) == [("content", "media-dropped")]
    assert result.data == {"input": [user("See.")]}
