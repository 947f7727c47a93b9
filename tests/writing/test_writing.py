"""Options, and the core's account of what a writer didn't take."""

import pickle
import sys

import attrs
import pytest
from tests.support.command import chat
from tests.support.run import RUN

import dragoman
import dragoman.toolkit
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Signature,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
)

RICH = Conversation(
    [
        HumanMessage(["Look.", Media("image", url="https://example.com/a.png")], name="Clerk"),
        AIMessage(
            [Reasoning("Hm."), Unknown("other", data={"k": 1}), ToolCall("f", id="c")],
            extras={"other": {"fields": {"cost": 3, "empty": None}, "hints": {"list": True}}},
        ),
        ToolMessage("Broke.", tool_call_id="c", is_error=True),
    ],
    metadata={"reward": 1},
)


def write_with(write, conversation, **members):
    registry = dragoman.Registry(entry_points=False)
    members = {"name": "acme", "shapes": ("messages",), "write": staticmethod(write), **members}
    registry.register(type("Acme", (dragoman.Adapter,), members)())
    return registry.write(conversation, to="acme")


def summary(result):
    return [(notice.code, notice.path) for notice in result.notices]


def test_a_writer_that_reports_nothing_loses_nothing_silently():
    result = write_with(lambda conversation, _: [m.text for m in conversation.messages], RICH)
    assert summary(result) == [
        ("name-dropped", "messages[0]"),
        ("media-dropped", "messages[0].parts[1]"),
        ("extras-dropped", "messages[1]"),
        ("reasoning-dropped", "messages[1].parts[0]"),
        ("unknown-dropped", "messages[1].parts[1]"),
        ("call-dropped", "messages[1].parts[2]"),
        ("result-dropped", "messages[2]"),
        ("metadata-dropped", ""),
    ]
    assert result.notices[2].value == {"cost": 3}
    assert result.notices[3].value == {"type": "Reasoning", "text": "Hm."}


def test_what_is_declared_but_not_taken_is_reported():
    def write(conversation, context):
        return [context.text(message) for message in conversation.messages]

    result = write_with(write, RICH, holds={"images", "tool-calls"})
    assert {"media-dropped", "call-dropped", "error-flag-dropped"} <= {
        n.code for n in result.notices
    }


def test_what_a_step_removes_is_reported():
    def step(conversation, context):
        return context.evolve(conversation, messages=conversation.messages[1:])

    def write(conversation, context):
        return [context.text(message) for message in conversation.messages]

    result = write_with(write, Conversation([HumanMessage("a"), AIMessage("b")]), steps=(step,))
    assert summary(result) == [("message-dropped", "messages[0]")]


def test_one_object_in_two_places_is_accounted_for_twice():
    image = Media("image", url="https://example.com/a.png")
    result = dragoman.convert([HumanMessage(image), AIMessage(image)], to="openai-chat")
    assert summary(result) == [("media-dropped", "messages[1].parts[0]")]


def test_a_writer_never_sees_another_issuer_s_signature():
    signed = [Text(issuer, signature=Signature(issuer, value=issuer)) for issuer in ("acme", "x")]

    def write(conversation, context):
        context.text(conversation.messages[0])
        return [context.signature(part) for part in conversation.messages[0].parts]

    result = write_with(write, Conversation([AIMessage(signed)]), holds={"signatures"})
    assert result.data == ["acme", None]
    assert summary(result) == [("signature-dropped", "messages[0].parts[1]")]


def test_a_writer_that_raises_is_named():
    with pytest.raises(dragoman.PluginError, match=r"'acme' failed .*KeyError"):
        write_with(lambda *_: {}["k"], RUN)


def test_fail_on_and_allow():
    with pytest.raises(dragoman.LossError, match=r"system-dropped at messages\[0\]") as caught:
        dragoman.write(RUN, to="ragas", fail_on=["content"])
    assert [notice.code for notice in caught.value.notices] == ["system-dropped"]
    assert dragoman.write(RUN, to="ragas", fail_on=["content"], allow=["system-dropped"]).data
    with pytest.raises(dragoman.LossError):
        dragoman.write(RUN, to="ragas", fail_on="id-dropped")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"shape": "sampel"}, "Did you mean 'sample'.*Known: messages, sample"),
        ({"options": {"meta": True}}, "Known: metadata"),
        ({"options": {"metadata": "no"}}, "takes a bool"),
        ({"shap": "sample"}, "Did you mean 'shape'"),
        ({"fail_on": True}, "The kinds are content"),
        ({"key": ["a"]}, "one column"),
        ({"fail_on": ["contnet"]}, "Did you mean 'content'"),
    ],
)
def test_a_wrong_option_lists_the_known_ones(settings, words):
    with pytest.raises(dragoman.OptionError, match=words):
        dragoman.convert(chat(), to="ragas", **settings)


def test_an_unknown_format_names_near_ones():
    with pytest.raises(LookupError, match="Did you mean 'ragas'"):
        dragoman.convert(chat(), to="raggas")


def test_a_missing_framework_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ragas.messages", None)
    with pytest.raises(dragoman.MissingDependencyError) as caught:
        dragoman.convert(chat(), to="ragas", objects=True)
    assert caught.value.package == "ragas"
    assert "'langchain-community<0.4.2'" in str(caught.value)
    assert "installed" not in str(caught.value)


def test_a_package_that_fails_to_import_is_not_called_missing(tmp_path, monkeypatch):
    (tmp_path / "frail.py").write_text("import its_lost_dependency")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(dragoman.MissingDependencyError, match=r"is installed but.*its_lost_dep"):
        dragoman.toolkit.require("frail", "frail")


def test_a_conversion_carries_the_notices_from_reading_and_pickles():
    result = dragoman.convert([{"role": "User ", "content": "a"}], to="ragas")
    assert [notice.code for notice in result.notices] == ["role-respelt"]
    assert pickle.loads(pickle.dumps(result)) == result


def test_its_own_format_is_checked_but_not_normalised():
    run = chat()[:2]
    same = dragoman.convert(run, to="openai-chat", shape="messages")
    assert (same.data, [n.kind for n in same.notices]) == (run, ["problem"])
    assert [fault.code for fault in dragoman.check(run)] == ["unanswered-call"]
    repaired = dragoman.convert(run, to="openai-chat", repair=True)
    assert dragoman.check(repaired.data) == []


def test_messages_added_to_its_own_format_get_their_proper_form():
    read = dragoman.read(chat())
    added = [SystemMessage("More."), AIMessage(ToolCall("weigh")), ToolMessage("3", name="weigh")]
    edited = attrs.evolve(read, messages=(*read.messages, *added))
    result = dragoman.write(edited, to="openai-chat", shape="messages")
    call = {"id": "call_1", "type": "function", "function": {"name": "weigh", "arguments": "{}"}}
    assert result.data == [
        *chat(),
        {"role": "system", "content": "More."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "3", "tool_call_id": "call_1"},
    ]
    assert [(n.kind, n.code) for n in result.notices] == [("change", "id-missing")]


def test_extras_that_were_written_by_hand_are_restored_or_reported():
    message = HumanMessage("a", extras={"openai-chat": {"k": 1}, "mine": {"j": 2}})
    result = dragoman.convert([message], to="openai-chat", shape="messages")
    assert result.data == [{"role": "user", "content": "a", "k": 1}]
    assert [notice.value for notice in result.notices] == [{"j": 2}]


def test_changing_the_output_does_not_change_the_notices():
    result = dragoman.convert(chat(7)[:2], to="anthropic")
    result.data["messages"][1]["content"][0]["input"]["bin"] = 0
    assert result.notices[0].value["arguments"] == {"bin": 7}


def test_damaged_stored_hints_are_bad_input():
    stored = dragoman.convert({"messages": chat(), "tools": [{"type": "web"}]}, to="dragoman").data
    stored["extras"]["openai-chat"]["hints"]["tool_places"] = ["x"]
    with pytest.raises(dragoman.InvalidInputError, match="stored extras"):
        dragoman.convert(stored, to="openai-chat")


def test_a_role_that_comes_back_unchanged_is_not_reported_as_changed():
    history = [{"role": "developer", "content": "a"}]
    result = dragoman.convert(history, to="crewai", source="crewai")
    assert (result.data, result.notices) == (history, ())
