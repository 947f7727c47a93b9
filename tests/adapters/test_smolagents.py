import base64
import io
import json

import pytest
from tests.support.evaluators import agentevals_score, deepeval_score, inspect_score
from tests.support.run import (
    ANSWER,
    CALLS,
    QUESTION,
    RUN,
    STOCK,
    calls_of,
    chat_model,
    count_stock,
    texts_of,
)
from tests.support.scoring import ragas_score
from tests.support.server import serve

import dragoman
from dragoman import Conversation, HumanMessage, Media, Reasoning, Usage
from dragoman.testing import AdapterTests

FINAL = [("final_answer", {"answer": ANSWER})]
USAGE = {"input_tokens": 4, "output_tokens": 2, "total_tokens": 6}


def call(id, name="count_stock", **arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def message(role, text, **more):
    blank = {"tool_calls": None, "raw": "None", "token_usage": None}
    return {"role": role, "content": [{"type": "text", "text": text}], **blank, **more}


def step(*calls, **more):
    return {"step_number": 1, "tool_calls": list(calls), "is_final_answer": False, **more}


TASK = {"task": "Bolts?", "task_images": None}
STEPS = [
    TASK,
    {
        "plan": "Count.",
        "timing": {"start_time": 1.0},
        "model_output_message": {"content": "Count."},
    },
    step(call("a", item="bolt"), observations="412", token_usage=USAGE),
    step(model_output="Um.", error={"type": "AgentParsingError", "message": "No call found."}),
    step(call("b", "final_answer", answer="412."), observations="412.", is_final_answer=True),
]


class TestSmolagents(AdapterTests):
    format = "smolagents"
    samples = [
        [
            message("system", "Be brief."),
            message("user", "New task:\nBolts?"),
            message("tool-call", f"Calling tools:\n{[call('a', item='bolt')]}"),
            message("tool-response", "Observation:\n412"),
            message("tool-response", "Call id: a\nError:\nOffline.\nNow let's retry."),
        ],
        [
            {"role": "user", "content": "Bolts?"},
            {"role": "assistant", "tool_calls": [call("a", item="bolt")], "token_usage": USAGE},
            message("tool-response", "412"),
        ],
    ]
    readings = [STEPS, {"output": "412.", "state": "success", "steps": STEPS}]


def run_agent(*turns, tool=count_stock, task=QUESTION, agent="ToolCallingAgent", **settings):
    """Each turn is a list of calls, or the model's text."""
    import smolagents

    replies = iter(turns)

    def answer(path, body):
        turn = next(replies)
        reply = chat_model([] if isinstance(turn, str) else turn)(path, {"messages": []})
        if isinstance(turn, str):
            said = {"role": "assistant", "content": turn, "reasoning_content": "Hm."}
            reply["choices"][0]["message"] = said
        return reply

    with serve(answer) as server:
        model = smolagents.OpenAIServerModel("gpt-4o", api_base=server.url, api_key="test")
        made = getattr(smolagents, agent)(
            [smolagents.tool(tool)],
            model,
            verbosity_level=-1,
            return_full_result=True,
            planning_interval=settings.pop("planning_interval", None),
        )
        made.memory.steps = settings.pop("steps", [])
        result = made.run(task, reset=False, **settings)
        return made, list(result) if settings.get("stream") else result, server.bodies


def codes(conversation):
    return [notice.code for notice in conversation.notices]


def multiline(item: str) -> str:
    """Count an item.

    Args:
        item: The item's name.
    """
    return f"{item}\nplenty"


def broken(item: str) -> str:
    """Count an item.

    Args:
        item: The item's name.
    """
    raise RuntimeError("offline")


def test_every_form_of_a_run_scores_full_marks():
    agent, result, _ = run_agent(CALLS, FINAL)
    memory = agent.memory
    saved = result.dict(), memory.get_full_steps(), memory.get_succinct_steps()
    for form in (agent, memory, memory.steps, result, *map(json.dumps, saved)):
        conversation = dragoman.read(form)
        assert (conversation.source, codes(conversation)) == ("smolagents", ["results-split"])
        assert calls_of(conversation) == CALLS
        assert texts_of(conversation, "user") == [QUESTION]
        assert texts_of(conversation, "tool") == list(STOCK.values())
        assert texts_of(conversation, "assistant") == [ANSWER]
        last = conversation.messages[-1]
        assert (last.model, last.usage) == ("gpt-4o", Usage(10, output_tokens=5))
        assert ragas_score(form) == 1.0
    assert dragoman.read(agent) == dragoman.read(saved[1])
    assert texts_of(dragoman.read(result), "system") == [agent.system_prompt]


@pytest.mark.parametrize("score", [ragas_score, deepeval_score, inspect_score, agentevals_score])
def test_each_evaluator_tells_a_right_run_from_a_wrong_one(score):
    assert score(run_agent(CALLS, FINAL)[1]) == 1.0
    assert score(run_agent([CALLS[0], ("count_stock", {"item": "nut"})], FINAL)[1]) < 1.0


def test_calls_keep_the_models_order_and_their_own_results():
    calls = [("count_stock", {"item": item}) for item in ["bolt", "x", "歯車", *"abcdefg", "bolt"]]
    conversation = dragoman.read(run_agent(calls, FINAL)[1])  # "call_10" sorts before "call_2".
    assert calls_of(conversation) == calls
    assert texts_of(conversation, "tool") == [count_stock(**given) for _, given in calls]


def test_lines_that_may_be_one_result_are_a_problem():
    read = dragoman.read([TASK, step(call("a", "ls"), call("b", "touch"), observations="x\ny")])
    assert [(n.kind, n.code) for n in read.notices] == [("problem", "results-split")]
    read = dragoman.read([TASK, step(call("a"), call("b"), observations="[1,\n2]")])
    assert read.messages[2].text == "[1,\n2]"


@pytest.mark.parametrize(("id", "observations"), [("a", "Done.\n412"), ("c", "412\nDone.")])
def test_the_answer_is_no_part_of_another_calls_result(id, observations):
    calls = call("b"), call(id, "final_answer", answer="Done.")
    read = dragoman.read([TASK, step(*calls, observations=observations, is_final_answer=True)])
    assert [message.text for message in read.messages[2:]] == ["412", "Done."]


def test_a_calls_unknown_key_is_reported():
    steps = [TASK, step(call("a") | {"x": "T1"}, observations="1")]
    assert "T1" in repr([n.value for n in dragoman.convert(steps, to="smolagents").notices])


def test_joined_results_are_not_guessed_apart_but_a_stream_has_them():
    calls = [("multiline", given) for _, given in CALLS]
    saved = dragoman.read(run_agent(calls, FINAL, tool=multiline)[1])
    assert texts_of(saved, "tool") == ["bolt\nplenty\n歯車\nplenty"]
    assert [(n.kind, n.code) for n in saved.notices] == [("problem", "results-joined")]
    items = run_agent(calls, FINAL, tool=multiline, stream=True)[1]
    streamed = dragoman.read(items)
    assert texts_of(streamed, "tool") == ["bolt\nplenty", "歯車\nplenty"]
    assert (texts_of(streamed, "assistant"), codes(streamed)) == ([ANSWER], [])
    cut = dragoman.read(items[:4], source="smolagents")
    assert (calls_of(cut), codes(cut)) == (calls, ["stream-cut-off"])


def test_a_failed_step_keeps_its_calls():
    calls = [("broken", given) for _, given in CALLS]
    conversation = dragoman.read(run_agent(calls, FINAL, tool=broken)[1])
    assert calls_of(conversation) == calls
    results = [m for m in conversation.messages if m.role == "tool"]
    assert [(m.is_error, "offline" in m.text) for m in results] == [(True, True)] * 2


def test_a_plan_a_retry_and_reasoning():
    agent, _, _ = run_agent("Count.", "Um.", FINAL, planning_interval=9)
    _, _, plan, muttered, retry, answer = dragoman.read(agent).messages
    assert "Count." in plan.text
    assert muttered.parts == (Reasoning("Hm."), dragoman.Text("Um."))
    assert (retry.role, "Error while parsing" in retry.text) == ("user", True)
    assert answer.text == ANSWER


@pytest.mark.parametrize("stream", [False, True])
def test_a_run_that_reaches_its_limit_still_has_its_answer(stream):
    conversation = dragoman.read(run_agent(CALLS[:1], ANSWER, max_steps=1, stream=stream)[1])
    assert (calls_of(conversation), texts_of(conversation, "assistant")) == (CALLS[:1], [ANSWER])


def test_a_code_agents_calls_are_known_to_be_missing():
    code = 'print(count_stock("bolt"))'
    turns = f"<code>{code}</code>", f'<code>final_answer("{ANSWER}")</code>'
    conversation = dragoman.read(run_agent(*turns, agent="CodeAgent")[1])
    assert calls_of(conversation) == [("python_interpreter", {"code": code})]
    assert (conversation.messages[-1].text, codes(conversation)) == (ANSWER, ["calls-missing"])


def test_the_message_form_is_known_to_hold_calls_as_prose():
    messages = run_agent(CALLS, FINAL)[0].write_memory_to_messages()
    conversation = dragoman.read(messages)
    assert (calls_of(conversation), set(codes(conversation))) == ([], {"calls-missing"})
    assert texts_of(conversation, "user") == [QUESTION]
    assert dragoman.convert(messages, to="smolagents", objects=True).data == messages


def test_arguments_that_look_like_json_stay_text_in_a_live_run():
    calls = [("count_stock", {"item": "[1]"})]
    assert calls_of(dragoman.read(run_agent(calls, FINAL)[0])) == calls


def test_images_travel_both_ways():
    from PIL import Image

    image = Image.new("RGB", (2, 1), "red")
    agent, result, _ = run_agent(FINAL, images=[image])
    for form in (agent, agent.memory.steps):
        (media,) = [p for m in dragoman.read(form).messages for p in m.parts if type(p) is Media]
        assert Image.open(io.BytesIO(base64.b64decode(media.data))).tobytes() == image.tobytes()
    assert dragoman.read(result).messages[1].parts[1] == media
    asked = Conversation([HumanMessage(["This?", media])])
    (task,) = dragoman.write(asked, to="smolagents", shape="steps", objects=True).data
    (chat,) = dragoman.write(asked, to="smolagents", objects=True).data
    assert task.task_images[0].tobytes() == chat.content[1]["image"].tobytes() == image.tobytes()


def test_an_agent_goes_on_from_another_formats_run():
    written = dragoman.write(RUN, to="smolagents", shape="steps", objects=True)
    agent, _, bodies = run_agent(FINAL, task="Again.", steps=written.data)
    sent = "\n".join(message.text for message in dragoman.read(bodies[0]).messages)
    assert all(text in sent for text in (QUESTION, "'item': '歯車'", *STOCK.values(), ANSWER))
    assert "results-joined" in [notice.code for notice in written.notices]
    assert dragoman.read(agent.memory.steps[:4]).messages == RUN.messages


def test_its_model_is_told_of_another_formats_calls_in_its_own_words():
    from smolagents import OpenAIServerModel
    from smolagents.memory import ActionStep, Timing, ToolCall

    messages = dragoman.write(RUN, to="smolagents", objects=True).data
    calls = [ToolCall(name, given, f"call_{n}") for n, (name, given) in enumerate(CALLS)]
    (own,) = ActionStep(1, Timing(0), tool_calls=calls).to_messages()
    assert (messages[2].role, messages[2].content) == (own.role, own.content)
    with serve(chat_model()) as server:
        OpenAIServerModel("gpt-4o", api_base=server.url, api_key="test").generate(messages)
    assert all(text in json.dumps(server.bodies[0]) for text in STOCK.values())
    assert [m.text for m in dragoman.read(messages).messages] == [m.text for m in RUN.messages]
    assert calls_of(dragoman.read(messages)) == CALLS


@pytest.mark.parametrize("objects", [False, True])
def test_steps_come_back_as_the_same_conversation(objects):
    written = dragoman.convert(STEPS, to="smolagents", shape="steps", objects=objects).data
    assert len(written) == len(STEPS)
    assert dragoman.read(written) == dragoman.read(STEPS)


def test_an_inline_image_beside_a_linked_one_is_detected():
    inline = dragoman.Media("image", media_type="image/png", data="iVBORw0KGgo=")
    asked = (dragoman.HumanMessage([inline, dragoman.Media("image", url="https://a.test/b.png")]),)
    written = dragoman.write(dragoman.Conversation(asked), to="smolagents").data
    assert dragoman.read(written).messages == asked


@pytest.mark.parametrize("source", [RUN, STEPS], ids=["run", "steps"])
def test_written_steps_read_back_from_a_line_each(source, tmp_path):
    written = dragoman.convert(source, to="smolagents", shape="steps").data
    file = tmp_path / "run.jsonl"
    file.write_text("".join(json.dumps(each) + "\n" for each in written))
    assert [each.messages for each in dragoman.read_file(file)] == [dragoman.read(written).messages]


@pytest.mark.parametrize("objects", [False, True])
def test_a_result_s_image_is_kept_though_the_task_has_the_same(objects):
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGB", (2, 1), "red").save(file, "PNG")
    image = Media("image", media_type="image/png", data=file.getvalue())
    run = [
        HumanMessage(["This?", image]),
        dragoman.AIMessage([dragoman.ToolCall("look", id="a")]),
        dragoman.ToolMessage(["Seen.", image], tool_call_id="a"),
    ]
    written = dragoman.write(Conversation(run), to="smolagents", shape="steps", objects=objects)
    assert [(n.code, n.path) for n in written.notices] == [("media-misplaced", "messages[2]")]
    read = dragoman.read(written.data).messages
    assert [m.role for m in read if image in m.parts] == ["user", "user"]


@pytest.mark.parametrize(
    "fields",
    [
        *[
            {"tool_calls": [{**call("a"), "function": {"name": "count_stock", **given}}]}
            for given in ({}, {"arguments": [1]}, {"arguments": 0}, {"arguments": "[1]"})
        ],
        {"tool_calls": [{**call("a"), "type": "custom"}]},
        {"token_usage": {**USAGE, "total_tokens": 9}},
        {"token_usage": {"output_tokens": 2}},
    ],
)
def test_unusual_calls_and_counts_come_back(fields):
    document = [message("user", "Bolts?"), {"role": "assistant", "content": "Hm.", **fields}]
    assert dragoman.convert(document, to="smolagents", source="smolagents").data == document
