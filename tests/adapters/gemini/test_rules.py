import pytest
from tests.adapters.gemini.samples import PNG, REQUEST, SIGNED, call, model, result, user

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Signature,
    ToolCall,
    ToolMessage,
)

ASK, ANSWER = HumanMessage("Count."), AIMessage("Seven.")
CALL = ToolCall("count", id="c1")
RESULT = ToolMessage("7", tool_call_id="c1")
DONE = [user("Count."), model(call()), user(result(output="7"))]


def write(*messages, **settings):
    return dragoman.write(Conversation(messages), to="gemini", shape="messages", **settings)


def codes(notices, kind):
    return [notice.code for notice in notices if notice.kind == kind]


FAULTS = {
    "unanswered-call": [user("Count."), model(call(), call("weigh")), user(result())],
    "orphan-result": [user("Count."), model("No."), user(result())],
    "result-misplaced": [user("Go."), model(call(), call()), user(result()), user(result())],
    "first-turn-not-user": DONE[1:],
    "no-messages": [],
    "empty-message": [user("Count."), model(), user("Well?")],
    "role-changed": [*DONE[:2], {**DONE[2], "role": "function"}],
    "system-misplaced": [{**user("Be brief."), "role": "system"}, user("Count.")],
    "name-illegal": [user("Count."), model(call("1 up")), user(result("1 up"))],
    "signature-illegal": [user("Hi"), model({"text": "Hello", "thoughtSignature": "no base64"})],
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_is_found_kept_and_repaired(code):
    request = {"contents": FAULTS[code]}
    assert [notice.code for notice in dragoman.check(request, source="gemini")] == [code]
    kept = dragoman.convert(request, to="gemini")
    assert (kept.data, codes(kept.notices, "problem")) == (request, [code])
    repaired = dragoman.convert(request, to="gemini", repair=True)
    assert code in codes(repaired.notices, "change")
    assert not dragoman.check(repaired.data, source="gemini")


@pytest.mark.parametrize(
    "request_",
    [
        REQUEST,
        {"contents": [user("Go."), model(call()), model(call()), user(result(), result())]},
        {"contents": [user(""), model(""), user("Hi")]},
        {"contents": [model("Hello."), user("Hi")]},
        {"contents": DONE},
        {"contents": DONE, "model": "gemini-2.5-flash"},
        {"contents": [*DONE, model("Seven."), user("Thanks.")], "model": "gemini-3-pro"},
        {"contents": DONE[1:], "cachedContent": "cachedContents/x"},
    ],
)
def test_what_the_service_takes_is_no_fault(request_):
    assert not dragoman.check(request_)


def test_a_result_under_another_name_gets_its_calls():
    wrong = {"functionResponse": {"name": "tool", "id": "a", "response": {}}}
    contents = [user("Go."), model({"functionCall": {"name": "count", "id": "a"}}), user(wrong)]
    assert [notice.code for notice in dragoman.check(contents)] == ["name-illegal"]
    written = dragoman.convert(contents, to="gemini", shape="messages", repair=True).data
    assert written[2]["parts"][0]["functionResponse"]["name"] == "count"


def test_only_the_open_turn_needs_signatures_and_a_real_one_stays():
    signed = model({**call(), "thoughtSignature": SIGNED})
    contents = [*DONE, user("Again."), signed, DONE[2], model(call(), call())]
    request = {"model": "gemini-3-pro", "contents": [*contents, user(result(), result())]}
    assert [(n.code, n.path) for n in dragoman.check(request)] == [
        ("signature-missing", "messages[6].parts[0]")
    ]
    written = dragoman.convert(request, to="gemini", repair=True).data["contents"]
    assert [
        p.get("thoughtSignature") for c in written for p in c["parts"] if "functionCall" in p
    ] == [
        None,
        SIGNED,
        "skip_thought_signature_validator",
        None,
    ]


def test_another_issuers_signature_never_arrives():
    thought = Reasoning("Hm.", signature=Signature("anthropic", value=SIGNED))
    written = write(ASK, AIMessage([thought, "Seven."]))
    assert written.data[1] == model({"text": "Hm.", "thought": True}, "Seven.")
    assert codes(written.notices, "detail") == ["signature-dropped"]


def test_a_signature_kept_as_empty_reasoning_goes_back_on_the_call():
    lone = Reasoning(signature=Signature("google", value=SIGNED))
    written = write(ASK, AIMessage([lone, "Wait.", CALL]), RESULT)
    assert [part.get("thoughtSignature") for part in written.data[1]["parts"]] == [None, SIGNED]
    assert [notice.code for notice in written.notices] == ["signature-moved", "result-wrapped"]


def test_text_before_a_turn_with_calls_joins_it():
    written = write(ASK, AIMessage("Wait.", id="m1"), AIMessage(CALL), RESULT, ANSWER)
    assert [len(content["parts"]) for content in written.data] == [1, 2, 1, 1]
    assert "turns-not-alternating" in codes(written.notices, "change")
    assert codes(written.notices, "detail") == ["id-dropped"]


@pytest.mark.parametrize(
    ("text", "response"),
    [
        ('{"count": 7}', {"count": 7}),
        ('{"item":"\\u6b6f"}', {"item": "歯"}),
        *[
            (text, {"output": text})
            for text in (
                *("", "[1, 2]", "{}", '{"result": 1}', '{"error": "none"}'),
                *('{"output": 1, "more": 2}', '{"a": 1, "a": 2}', '{"a": NaN}', '{"a": 1.10}'),
            )
        ],
    ],
)
def test_a_result_is_its_own_object_only_where_nothing_is_lost(text, response):
    written = write(ASK, AIMessage(CALL), RESULT.with_text(text), ANSWER).data
    assert written[2]["parts"][0]["functionResponse"]["response"] == response


@pytest.mark.parametrize(
    ("media", "options", "is_moved"),
    [
        (Media("image", data=PNG), {}, False),
        (Media("image", data=PNG), {"result_media": False}, True),
        (Media("audio", data=b"ID3", media_type="audio/mpeg"), {}, True),
    ],
)
def test_media_in_a_result(media, options, is_moved):
    shown = ToolMessage(["See.", media], tool_call_id="c1")
    written = write(ASK, AIMessage(CALL), shown, ANSWER, options=options).data
    holder = written[3] if is_moved else written[2]["parts"][0]["functionResponse"]
    assert holder["parts"][0]["inlineData"]["data"] == media.data


def test_ids_can_be_left_out():
    written = write(ASK, AIMessage(CALL), RESULT, ANSWER, options={"call_ids": False})
    assert written.data[:3] == DONE
    assert codes(written.notices, "detail") == ["id-dropped"]


def test_a_result_added_by_hand_gets_its_name_and_joins_the_others():
    asked = dragoman.read([user("Go."), model(call(), call("weigh")), user(result())])
    longer = Conversation([*asked.messages, ToolMessage("3 kg")], source="gemini")
    written = dragoman.write(longer, to="gemini").data["contents"]
    assert written[2:] == [user(result(), result("weigh", output="3 kg"))]


@pytest.mark.parametrize("repair", [False, True])
def test_inline_data_that_does_not_decode_is_a_problem(repair):
    cut = Media("image", media_type="image/png", data="iVBOR<cut>")
    written = write(HumanMessage([Media("image", data=PNG), cut]), repair=repair)
    assert [(n.kind, n.code, n.value) for n in written.notices] == [
        ("problem", "not-base64", cut.data)
    ]
    assert written.data[0]["parts"][1]["inlineData"]["data"] == cut.data
    assert codes(dragoman.check(written.data), "problem") == ["not-base64"]


@pytest.mark.parametrize("data", ["+/+/", "-_-_", "QQ", "QQ==", "", "Q", "QQ<cut>", "né"])
def test_inline_data_is_a_problem_just_where_the_sdk_refuses_it(data):
    from google.genai import types

    written = write(HumanMessage(Media("image", media_type="image/png", data=data)))
    if codes(written.notices, "problem"):
        with pytest.raises(ValueError, match="base64"):
            types.Content.model_validate(written.data[0])
    else:
        assert types.Content.model_validate(written.data[0]).parts[0].inline_data.data is not None
