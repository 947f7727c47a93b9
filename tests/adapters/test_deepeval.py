import attrs
import pytest
from tests.support.run import ANSWER, CALLS, QUESTION, RUN, STOCK, SYSTEM, calls_of, texts_of

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Reasoning, ToolCall, ToolMessage
from dragoman.testing import AdapterTests
from dragoman.toolkit import answered_calls

CALLED = [
    {"name": name, "input_parameters": args, "output": STOCK[args["item"]]} for name, args in CALLS
]
TURNS = [
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "content": ANSWER, "tools_called": CALLED},
]
SERVED = {"content": [{"type": "text", "text": "No such bin"}], "isError": True}
RICH = {
    "chatbotRole": SYSTEM,
    "scenario": "A night shift",
    "flaky": False,
    "turns": [
        {
            "role": "user",
            "content": "Count.",
            "audio": {"dataBase64": "SUQz", "mimeType": "audio/mpeg"},
        },
        {
            "role": "assistant",
            "content": "",
            "user_id": "keeper",
            "toolsCalled": [
                {
                    "name": "count",
                    "type": "FUNCTION",
                    "inputParameters": {"bin": 1},
                    "output": None,
                },
                {"name": "count", "reasoning": "Try the next.", "output": {"bolts": 7}},
            ],
        },
        {"role": "assistant", "content": "Seven.", "retrieval_context": ["Bin 2 has bolts."]},
        {"role": "user", "content": "And bin 9?"},
        {
            "role": "assistant",
            "content": "There is none.",
            "mcp_tools_called": [{"name": "find", "args": {"bin": 9}, "result": SERVED}],
        },
    ],
}
SINGLE = {"input": QUESTION, "actual_output": ANSWER, "tools_called": CALLED, "tags": ["stock"]}


class TestDeepEval(AdapterTests):
    format = "deepeval"
    samples = [{"turns": TURNS}, RICH]
    readings = [SINGLE, TURNS]


@pytest.fixture
def classes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # DeepEval keeps files in the working directory.
    from deepeval import test_case

    return test_case


def is_the_run(conversation):
    said = [m.text for m in conversation.messages if m.role != "system"]
    return said == [QUESTION, "", *STOCK.values(), ANSWER] and calls_of(conversation) == CALLS


def test_calls_and_results_fold_into_the_answer():
    assert dragoman.write(RUN, to="deepeval").data == {"turns": TURNS, "chatbot_role": SYSTEM}
    assert dragoman.write(RUN, to="deepeval", shape="messages").data == TURNS


def test_a_single_turn_case_comes_back():
    for case in (SINGLE, {"input": "Hi", "actualOutput": "Hello", "expectedOutput": "Hi"}):
        assert dragoman.convert(case, to="deepeval", shape="single-turn").data == case


def test_a_result_goes_to_its_own_call_where_an_earlier_one_has_none():
    conversation = dragoman.read(RICH)
    paired = answered_calls(conversation.messages)
    assert [(call.arguments, conversation.messages[i].is_error) for i, call in paired.items()] == [
        ({}, False),
        ({"bin": 9}, True),
    ]
    assert conversation.messages[2].parts[1] == Reasoning("Try the next.")
    assert not dragoman.convert(RICH, to="deepeval").notices


def test_a_call_in_both_lists_is_one_call():
    served = [{"name": name, "args": args, "result": SERVED} for name, args in CALLS]
    case = {**SINGLE, "mcp_tools_called": served}
    assert is_the_run(dragoman.read(case))
    assert dragoman.convert(case, to="deepeval", shape="single-turn").data == case


def test_calls_on_a_users_turn_are_the_models():
    case = {"turns": [{**TURNS[0], "tools_called": CALLED}, {**TURNS[1], "tools_called": None}]}
    assert is_the_run(dragoman.read(case))
    assert dragoman.convert(case, to="deepeval").data == case


LONG = Conversation(
    [
        HumanMessage("Count."),
        AIMessage(["Wait.", ToolCall("find")]),
        ToolMessage("Bin 2"),
        AIMessage(ToolCall("count")),
        ToolMessage("Jammed", is_error=True),
        AIMessage("I can't."),
        HumanMessage("Try again."),
        AIMessage(ToolCall("count")),
    ]
)


def test_rounds_of_calls_fold_with_a_notice():
    written = dragoman.write(LONG, to="deepeval")
    assert [
        (turn["content"], [call.get("output") for call in turn.get("tools_called", ())])
        for turn in written.data["turns"]
    ] == [
        ("Count.", []),
        ("Wait.", []),
        ("I can't.", ["Bin 2", "Jammed"]),
        ("Try again.", []),
        ("", [None]),
    ]
    assert [notice.code for notice in written.notices] == ["turns-folded", "error-flag-dropped"]


def test_a_single_turn_case_has_every_call_and_the_last_answer():
    answered = Conversation([*LONG.messages, AIMessage("Done.")])
    written = dragoman.write(answered, to="deepeval", shape="single-turn")
    assert (written.data["input"], written.data["actual_output"]) == (
        "Count.\n\nTry again.",
        "Done.",
    )
    assert [call["name"] for call in written.data["tools_called"]] == ["find", "count", "count"]
    assert [n.value["text"] for n in written.notices if n.code == "text-dropped"] == ["Wait."]


def test_columns_fill_the_fields_that_they_fit(classes):
    columns = {
        "reference": ANSWER,
        "reference_tool_calls": [{"name": "count", "args": {"bin": 1}}],
        "tags": 7,
        "ticket": "T-1",
    }
    conversation = attrs.evolve(RUN, metadata=columns)
    case = dragoman.write(conversation, to="deepeval", shape="single-turn", objects=True).data
    assert case.expected_output == ANSWER
    assert case.expected_tools == [classes.ToolCall(name="count", input_parameters={"bin": 1})]
    assert case.metadata == {"tags": 7, "ticket": "T-1"}
    assert dragoman.write(conversation, to="deepeval", objects=True).data.expected_outcome == ANSWER


@pytest.mark.parametrize("shape", ["conversational", "single-turn"])
def test_objects_and_their_dumps(classes, shape):
    case = dragoman.write(RUN, to="deepeval", shape=shape, objects=True).data
    cls = classes.LLMTestCase if shape == "single-turn" else classes.ConversationalTestCase
    assert type(case) is cls
    dumps = [case.model_dump(mode="json"), case.model_dump(by_alias=True, exclude_none=True)]
    for form in (case, *dumps):
        assert is_the_run(dragoman.read(form))
        again = dragoman.convert(form, to="deepeval", shape=shape, objects=True).data
        assert again.model_dump() == case.model_dump()
    for dump in dumps:
        assert dragoman.convert(dump, to="deepeval", shape=shape).data == dump


def test_sound_and_a_servers_calls_as_objects(classes):
    case = dragoman.convert(RICH, to="deepeval", objects=True).data
    assert case.turns[0].audio.dataBase64 == "SUQz"
    assert case.turns[-1].mcp_tools_called[0].result.content[0].text == "No such bin"
    back = dragoman.read(case)
    assert back.messages[1] == dragoman.read(RICH).messages[1]
    assert back.messages[-2].is_error


def test_a_path_is_never_given_to_the_class_that_would_open_it(classes, tmp_path):
    (path := tmp_path / "note.wav").write_bytes(b"RIFF")
    case = {"turns": [{"role": "user", "content": "Listen.", "audio": {"url": str(path)}}]}
    written = dragoman.convert(case, to="deepeval", objects=True)
    assert written.data.turns[0].audio is None
    assert [notice.code for notice in written.notices] == ["media-dropped"]


@pytest.mark.parametrize("kind", ["json", "jsonl"])
@pytest.mark.parametrize("shape", ["conversational", "single-turn"])
def test_a_dataset_and_its_files(classes, tmp_path, shape, kind):
    from deepeval.dataset import EvaluationDataset

    conversation = attrs.evolve(RUN, metadata={"scenario": "A night shift"})
    dataset = EvaluationDataset()
    for _ in range(2):
        dataset.add_test_case(
            dragoman.write(conversation, "deepeval", shape=shape, objects=True).data
        )
    path = dataset.save_as(kind, str(tmp_path), "saved", include_test_cases=True)
    for conversations in (dragoman.read_all(dataset), dragoman.read_file(path)):
        assert [is_the_run(each) for each in conversations] == [True, True]


def test_goldens_that_are_yet_to_be_run(classes):
    from deepeval.dataset import ConversationalGolden, Golden

    assert texts_of(dragoman.read(Golden(input=QUESTION).model_dump()), "user") == [QUESTION]
    conversation = dragoman.read(ConversationalGolden(scenario="A night shift").model_dump())
    assert [notice.code for notice in conversation.notices] == ["content-missing"]


def test_a_case_without_turns_needs_repair(classes):
    with pytest.raises(dragoman.InvalidInputError, match="repair"):
        dragoman.convert([], to="deepeval", objects=True)
    assert dragoman.convert([], to="deepeval", objects=True, repair=True).data.turns


@pytest.mark.parametrize("system", [[], [dragoman.SystemMessage(SYSTEM)]])
@pytest.mark.parametrize("metadata", [{}, {"reference": "412", "shift": "night"}])
def test_a_case_without_turns_is_read_back(system, metadata):
    written = dragoman.write(Conversation(system, metadata=metadata), to="deepeval").data
    back = dragoman.read(written)
    assert (back.source, list(back.messages)) == ("deepeval", system)
    assert [notice.code for notice in back.notices] == ["content-missing"]


def test_empty_turns_beside_another_history_are_only_a_column():
    assert texts_of(dragoman.read({"turns": [], "messages": TURNS[:1]}), "user") == [QUESTION]
