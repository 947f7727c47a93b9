"""The built-in filters, `map_text`, and how filters are named and run."""

import base64
import json
import pickle

import pytest

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    Signature,
    SystemMessage,
    ToolCall,
    ToolMessage,
    convert,
    filtered,
)

TARGETS = [info.name for info in dragoman.describe() if info.shapes]


def called(name, id, speaker=None):
    return [AIMessage([ToolCall(name, id=id)], name=speaker), ToolMessage("Done.", tool_call_id=id)]


RUN = Conversation(
    [
        SystemMessage("Be brief."),
        HumanMessage("Hello."),
        AIMessage([Reasoning("Greet."), "Hi."], name="desk"),
        HumanMessage(["Count.", Media("image", url="https://h.example/a.png")]),
        *called("transfer_to_stock", "h", "desk"),
        *called("count", "c", "stock"),
        AIMessage("Seven.", name="stock"),
        HumanMessage("Thanks."),
    ],
    metadata={"reward": 1.0, "reference": "7", "info": json.dumps({"tasks": [{"want": "seven"}]})},
)


def outlines(*filters):
    return ["".join(m.role[0] for m in each.messages) for each in filtered([RUN], filters)]


@pytest.mark.parametrize(
    ("filter", "left"),
    [
        ("drop-calls=transfer_*", ["suauatau"]),
        ("drop=system", ["uauatatau"]),
        ("agent=stock", ["uuatau"]),
        ("agent=nobody", []),
        ("last-turns=2", ["suatatau"]),
        ("last-turns=9", ["suauatatau"]),
        ("split-turns", ["sua", "suauatata"]),
        ("where=reward=1", ["suauatatau"]),
        ("where=reward=true", []),
        ("where=info.tasks.0.want=seven", ["suauatatau"]),
        ("where=absent=null", []),
    ],
)
def test_what_each_leaves(filter, left):
    assert outlines(filter) == left


def test_what_is_dropped_is_no_loss():
    filters = ["drop=reasoning", "drop=media", "drop=system", "drop-calls=*"]
    result = dragoman.write(RUN, to="ragas", filters=filters, fail_on=["content", "problem"])
    assert [m["content"] for m in result.data] == ["Hello.", "Hi.", "Count.", "Seven.", "Thanks."]


def test_an_earlier_turn_is_not_scored_against_the_runs_reference():
    assert [c.metadata.get("reference") for c in filtered(RUN, "split-turns")] == [None, "7"]


def test_a_column_is_copied_or_missed_aloud():
    (found,) = filtered(RUN, ["column=reference=info.tasks.0.want", "column=x=info.typo"])
    assert found.metadata["reference"] == "seven"
    assert [notice.code for notice in found.notices] == ["column-missing"]


def test_notices_follow_their_messages():
    cut = [dragoman.Notice("stream-cut-off", kind="problem", path=f"messages[{n}]") for n in (2, 8)]
    (found,) = filtered(Conversation(RUN.messages, notices=cut), "last-turns=2")
    assert [notice.path for notice in found.notices] == ["messages[6]"]


@pytest.mark.parametrize("target", TARGETS)
def test_what_is_redacted_appears_nowhere(target):
    pin = "PIN-4821"
    document = base64.b64encode(f"Mine is {pin}.".encode()).decode()
    blocks = [
        {"type": "text", "text": f"Use {pin}.", "note": pin},
        {
            "type": "file",
            "file": {"filename": pin, "file_data": f"data:text/plain;base64,{document}"},
        },
        {"type": "hologram", "says": {pin: pin}},
    ]
    arguments = '{"a": "PIN-4821", "a": "PIN\\u002d4821", "PIN-4821": 4821}'
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": arguments}}
    record = {
        "messages": [
            {"role": "user", "name": pin, "content": blocks},
            {
                "role": "assistant",
                "reasoning_content": pin,
                "tool_calls": [call],
                "function_call": {"name": "f", "arguments": arguments.replace(" ", "")},
            },
            {"role": "tool", "tool_call_id": "c", "content": '{"ok": "PIN\\u002d4821"}'},
        ],
        "choices": [{"index": n, "message": {"content": pin}} for n in (0, 1)],
        "tools": [{"type": "function", "function": {"name": "f", "description": pin}}],
        "stop": [pin],
        "column": {"deep": [pin]},
    }
    result = convert(record, to=target, filters=r"redact=(PIN-)?4821")
    assert "4821" not in repr(result)
    assert document not in repr(result)
    assert "[redacted]" in repr(result.data)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to a.b+c@mail.example.org.", "Write to [redacted]."),
        ("KEY=sk-proj-" + "a1" * 12, "KEY=[redacted]"),
        ("Authorization: Bearer abc.123-def", "Authorization: Bearer [redacted]"),
        ('password: "hunter2hunter2"', 'password: "[redacted]"'),
        ("postgres://me:pw@localhost/db", "postgres://[redacted]@localhost/db"),
        ("The bearer shouldered a task-management-dashboard for react@18.2.0.", None),
    ],
)
def test_the_usual_secrets(text, masked):
    (found,) = filtered(Conversation([HumanMessage(text)]), "redact")
    assert found.messages[0].text == (masked or text)


def test_map_text_leaves_the_structure_and_unchanged_signatures():
    signed = Signature("google", value="c2ln")
    parts = [
        Reasoning("OK", signature=signed),
        ToolCall("f", id="c", arguments={"a": "b"}, signature=signed),
    ]
    run = Conversation([AIMessage(parts), ToolMessage('{"k": "v"}', name="f", tool_call_id="c")])
    assert run.map_text(str.upper).messages == (
        AIMessage([parts[0], ToolCall("f", id="c", arguments={"a": "B"})]),
        ToolMessage('{"k": "V"}', name="f", tool_call_id="c"),
    )


@pytest.mark.parametrize("source", ["anthropic", "gemini", "openai-responses", "langchain"])
def test_a_mapped_conversation_is_still_its_formats(source):
    data = dragoman.write(RUN, to=source).data
    assert convert(data, to=source, filters=lambda c: c.map_text(str)).data == data
    loud = dragoman.read(convert(data, to=source, filters=lambda c: c.map_text(str.upper)).data)
    assert [m.text for m in loud.messages] == [m.text.upper() for m in dragoman.read(data).messages]


@pytest.mark.parametrize(
    ("filters", "error", "words"),
    [
        (["redcat"], dragoman.OptionError, "Did you mean 'redact'"),
        (["drop"], dragoman.OptionError, "drop=KIND"),
        (["split-turns=2"], dragoman.OptionError, "as split-turns,"),
        (["last-turns=0"], dragoman.OptionError, "from 1 up"),
        (["redact=("], dragoman.OptionError, "no regular expression"),
        (["mine.py:shout"], dragoman.OptionError, "is no filter"),
        (["split-turns"], dragoman.InvalidInputError, "left 2 conversations"),
        (["where=reward=0"], dragoman.InvalidInputError, "left 0 conversations"),
        ([lambda c: c.messages], dragoman.PluginError, "not a SystemMessage"),
    ],
)
def test_mistakes_are_named(filters, error, words):
    with pytest.raises(error, match=words):
        dragoman.write(RUN, to="ragas", filters=filters)


def test_a_converter_with_filters_is_checked_at_once_and_pickles():
    with pytest.raises(dragoman.OptionError):
        dragoman.Converter("ragas", filters=["nothing"])
    converter = pickle.loads(pickle.dumps(dragoman.Converter("ragas", filters=["last-turns=1"])))
    assert converter(RUN).data == [{"content": "Thanks.", "type": "human"}]


@pytest.mark.parametrize(
    "text",
    [
        "git@github.com:a/b.git",
        "logo@2x.png",
        "hf_hub_download_with_retries",
        "npm_config_registry_url",
        "pk_customer_orders_2024_id",
    ],
)
def test_code_is_no_secret(text):
    (found,) = filtered(Conversation([HumanMessage(text)]), "redact")
    assert found.messages[0].text == text


def test_a_secret_is_known_by_its_key_in_data_too():
    data = {"password": "hunter2hunter2", "Authorization": "Basic bWU6cHc=", "city": "Oslo"}
    call = ToolCall("login", id="c", arguments=data, extras={"x": {"fields": {"copy": data}}})
    (found,) = filtered(Conversation([AIMessage([call])]), "redact")
    masked = data | {"password": "[redacted]", "Authorization": "Basic [redacted]"}
    assert found.messages[0].parts[0].arguments == masked
    assert found.messages[0].parts[0].extras["x"]["fields"]["copy"] == masked


def test_labels_in_extras_are_redacted_if_they_were_said_or_name_a_person():
    copy = {"name": "mia", "order_id": "mia_36", "user_id": "mia_7", "item_id": "rs_mia"}
    result = ToolMessage("mia ordered mia_36.", extras={"x": {"aside": copy}})
    run = Conversation([result], metadata={"mia": 1}, extras={"x": {"columns": {"mia": True}}})
    (found,) = filtered(run, r"redact=mia(_\d+)?")
    masked = dict.fromkeys(copy, "[redacted]") | {"item_id": "rs_mia"}
    assert found.messages[0].extras["x"]["aside"] == masked
    assert found.extras["x"]["columns"] == {"[redacted]": True}


def test_map_text_leaves_the_structure_of_columns_and_of_a_providers_results():
    def run(word):
        result = dragoman.ServerToolResult([{"type": "web_search_result", "title": word}])
        columns = {
            "rejected": {"from": "gpt", "value": word},
            "reference_tool_calls": [{"name": "find", "args": {"name": word}}],
        }
        return Conversation([AIMessage([result])], metadata=columns)

    assert run("rain").map_text(str.upper) == run("RAIN")


@pytest.mark.parametrize(
    ("allowed", "glob", "left"),
    [
        (None, "*", (None, None)),
        (None, "a", ("required", None)),
        (["a"], "a", (None, None)),
        (["a", "b"], "a", ("required", ("b",))),
    ],
)
def test_a_dropped_tool_is_not_demanded(allowed, glob, left):
    settings = dragoman.Settings(tool_choice="required", allowed_tools=allowed)
    run = Conversation(tools=[dragoman.Tool("a"), dragoman.Tool("b")], settings=settings)
    (found,) = filtered(run, f"drop-calls={glob}")
    assert (found.settings.tool_choice, found.settings.allowed_tools) == left


def test_reasoning_goes_with_the_call_that_it_led_to():
    run = Conversation([AIMessage(["Wait.", Reasoning("Look."), ToolCall("f", id="c")])])
    assert next(filtered(run, "drop-calls=f")).messages == (AIMessage("Wait."),)


@pytest.mark.parametrize("target", ["openai-chat", "openai-responses", "anthropic"])
def test_split_turns_have_their_own_ids_in_a_batch(target):
    turns = list(filtered(Conversation(RUN.messages, metadata={"id": "r"}), "split-turns"))
    lines = [dragoman.write(turn, target, shape="batch") for turn in turns]
    assert [line.data["custom_id"] for line in lines] == ["r-turn-1", "r-turn-2"]
    assert not [notice for line in lines for notice in line.notices if "split" in notice.message]
    assert [turn.metadata["id"] for turn in turns] == ["r", "r"]


@pytest.mark.parametrize("filter", ["drop-calls=f", "drop=media"])
def test_turns_that_come_to_meet_are_joined_for_their_own_format(filter):
    call, result = called("f", "c")
    image = HumanMessage([Media("image", media_type="image/png", data=b"png")])
    between = [call, result] if filter == "drop-calls=f" else [AIMessage("Hm."), image]
    turns = [HumanMessage("Go."), AIMessage(["Wait.", *between[0].parts]), between[1]]
    run = Conversation([*turns, AIMessage("Done.")], tools=[dragoman.Tool("f")])
    data = dragoman.write(run, "bedrock").data
    joined = convert(data, "bedrock", source="bedrock", filters=filter, fail_on="problem").data
    assert [message["role"] for message in joined["messages"]] == ["user", "assistant"]
