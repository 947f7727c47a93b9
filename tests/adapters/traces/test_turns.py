"""What one span's messages read as, however the instrumentation spelt them."""

import json

import pytest
from tests.adapters.traces.test_real_runs import instrument, tracing  # noqa: F401
from tests.support.server import serve
from tests.support.spans import calling, codes, flattened, genai, outline, result, span, text

import dragoman
from dragoman import Reasoning, Refusal, ServerToolCall, ServerToolResult

ASK, DONE, SILENT = text("user", "Bolts?"), text("assistant", "412."), text("assistant", "")
CALL = {"name": "count_stock", "arguments": '{"item": "bolt"}'}
MADE = calling("a", item="bolt")
OUT = "llm.output_messages.0.message."
OLD = {
    OUT + "function_call_name": "count_stock",
    OUT + "function_call_arguments_json": CALL["arguments"],
}
PROMPT = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Bolts?"}


def read(attributes, **more):
    return dragoman.read([span(1, attributes, **more)])


def choices(*bodies):
    events = [{"name": "gen_ai.user.message", "attributes": {"content": "Bolts?"}}]
    events += [{"name": "gen_ai.choice", "attributes": body} for body in bodies]
    return span(1, {"gen_ai.operation.name": "chat"}, events=events)


@pytest.mark.parametrize(
    "recorded",
    [
        span(1, flattened([ASK], SILENT) | {"llm.function_call": json.dumps(CALL)}),
        span(1, flattened([ASK]) | {"llm.function_call": CALL}),
        span(1, flattened([ASK], MADE) | {"llm.function_call": json.dumps(CALL)}),
        span(1, flattened([ASK], MADE) | OLD),
        span(1, PROMPT | {f"gen_ai.completion.0.function_call.{k}": v for k, v in CALL.items()}),
        span(1, genai([ASK], {**MADE, "parts": MADE["parts"] * 2})),
        span(1, genai([ASK], MADE, MADE)),
        choices({"message": {"function_call": CALL}}),
    ],
)
def test_a_call_in_an_old_spelling_or_in_two_is_one_call(recorded):
    (call,) = dragoman.read([recorded]).messages[-1].tool_calls
    assert (call.name, call.arguments) == ("count_stock", {"item": "bolt"})


@pytest.mark.parametrize("convention", [genai, flattened])
@pytest.mark.parametrize("role", ["bot", "chatbot", "Agent"])
def test_other_words_for_the_model(convention, role):
    conversation = read(convention([ASK, text(role, "Which?"), ASK], DONE))
    assert [message.role for message in conversation.messages] == ["user", "assistant"] * 2


def test_a_message_without_a_role():
    attributes = flattened([ASK, MADE, result("a", "412"), DONE, ASK], DONE)
    del attributes["llm.input_messages.1.message.role"]
    assert (read(attributes).messages[1].role, codes(read(attributes))) == ("assistant", [])
    del attributes["llm.input_messages.3.message.role"]
    assert codes(read(attributes)) == ["content-missing"]


CHUNKS = [text("assistant", piece) for piece in ("There are", " 4", "12 bol", "ts.")]


@pytest.mark.parametrize(
    "recorded",
    [
        span(1, genai([ASK], {**DONE, "parts": [chunk["parts"][0] for chunk in CHUNKS]})),
        span(1, genai([ASK], *CHUNKS[:3], CHUNKS[3] | {"finish_reason": "stop"})),
        span(1, flattened([ASK], *CHUNKS)),
        choices(*[{"index": 0, "message": chunk["parts"][0]["content"]} for chunk in CHUNKS]),
    ],
)
def test_chunks_are_one_text(recorded):
    assert outline(dragoman.read([recorded])) == ["Bolts?", "There are 412 bolts."]


def test_separate_blocks_stay_apart():
    asked = {**ASK, "parts": ASK["parts"] + text("user", "and nuts")["parts"]}
    reply = {**DONE, "parts": DONE["parts"] + text("assistant", "No nuts.")["parts"]}
    assert outline(read(genai([asked], reply))) == ["Bolts?\nand nuts", "412.\nNo nuts."]


def test_calls_that_the_provider_ran(instrument):  # noqa: F811
    import openai

    said = {"type": "output_text", "text": "412.", "annotations": []}
    output = [
        {"type": "web_search_call", "id": "ws_1", "action": {"type": "search", "query": "bolts"}},
        {"type": "mcp_call", "id": "mcp_1", "name": "stock", "arguments": "{}", "output": "412"},
        {"type": "message", "id": "msg_1", "role": "assistant", "content": [said]},
    ]
    provider, finished = tracing()
    instrument(provider)
    response = {"id": "resp_1", "object": "response", "model": "m", "output": output}
    with serve(lambda *request: response) as server:
        client = openai.OpenAI(base_url=server.url, api_key="test")
        history = [{"role": "user", "content": "Bolts?"}]
        client.responses.create(model="m", input=history)
        client.responses.create(model="m", input=[*history, *output, *history])
    conversation = dragoman.read(finished())
    assert (outline(conversation), codes(conversation)) == (["Bolts?", "412."] * 2, [])
    assert conversation.messages[1].parts == dragoman.read(response).messages[0].parts


def test_a_providers_call_is_known_without_the_raw_response():
    turns = [calling("srvtoolu_01", "web_search", q="bolts"), result("srvtoolu_01", "412"), DONE]
    assert read(flattened([ASK], *turns)).messages[1].parts[:2] == (
        ServerToolCall("web_search", id="srvtoolu_01", arguments={"q": "bolts"}),
        ServerToolResult(412, tool_call_id="srvtoolu_01"),
    )


def test_what_only_the_raw_bodies_hold_is_read():
    request = {
        "system": "Count.",
        "max_tokens": 9,
        "messages": [{"role": "user", "content": "Bolts?"}],
    }
    message = {"role": "assistant", "content": "412.", "reasoning_content": "Bin A."}
    response = {"object": "chat.completion", "choices": [{"message": message}]}
    bodies = {"input.value": json.dumps(request), "output.value": json.dumps(response)}
    conversation = read(flattened([ASK], DONE) | bodies)
    assert outline(conversation) == ["Count.", "Bolts?", "412."]
    assert conversation.messages[-1].parts[0] == Reasoning("Bin A.")


@pytest.mark.parametrize(
    ("lead", "attributes"), [(OUT, flattened([ASK], SILENT)), ("gen_ai.completion.0.", PROMPT)]
)
def test_reasoning_and_refusals_under_their_own_keys(lead, attributes):
    said = {"role": "assistant", "reasoning_content": "Secret.", "refusal": "No."}
    conversation = read(attributes | {lead + key: value for key, value in said.items()})
    assert conversation.messages[-1].parts == (Reasoning("Secret."), Refusal("No."))


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        ({"prompt_details.cache_read": 8, "total": 15}, (10, 5)),
        ({"prompt_details.cache_read": 8, "total": 23}, (18, 5)),
        ({"prompt_details.cache_read": 90, "prompt_details.cache_write": 9}, (109, 5)),
        ({"completion_details.reasoning": 3, "total": 15}, (10, 5)),
        ({"completion_details.reasoning": 3, "total": 18}, (10, 8)),
        ({"prompt": "10", "completion": 5.0}, (10, 5)),
    ],
)
def test_token_counts_include_their_parts_once(counts, usage):
    counts = {"prompt": 10, "completion": 5} | counts
    attributes = flattened([ASK], DONE) | {f"llm.token_count.{k}": v for k, v in counts.items()}
    found = read(attributes).messages[-1].usage
    assert (found.input_tokens, found.output_tokens) == usage


def test_smolagents_final_answer_is_the_answer():
    attributes = flattened([ASK], calling("a", "final_answer", answer="412."))
    scope = {"name": "openinference.instrumentation.smolagents"}
    assert outline(read(attributes, scope=scope)) == ["Bolts?", "412."]
    assert outline(read(attributes)) == ["Bolts?", ["final_answer"]]


def test_structured_output_in_a_bare_list_is_the_answer_and_comes_back():
    messages = [ASK, calling("a", "final_result", n=412), result("a", "Final result processed.")]
    assert outline(dragoman.read(messages)) == ["Bolts?", '{"n": 412}']
    assert dragoman.convert(messages, to="otel-genai", shape="messages").data == messages
    rejected = [
        *messages[:2],
        result("a", "Validation failed for n. Please fix the following errors:"),
    ]
    assert codes(dragoman.read(rejected)) == ["answer-as-call"]


def test_a_calls_keywords_are_kept_as_data():
    conversation = read(
        flattened([ASK], DONE) | {"llm.invocation_parameters": '{"seed": 7, "n": 1}'}
    )
    left = dragoman.toolkit.leftovers_of(conversation.messages[-1], "openinference", aside=True)
    assert left == {"llm.invocation_parameters": {"n": 1}}
    assert conversation.settings.seed == 7
