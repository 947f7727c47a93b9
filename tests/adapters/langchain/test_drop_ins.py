"""The three drop-in functions, side by side with the originals.

Each `TestDifferences...` class has a test for each row of its table in docs/switching.md.
"""

import copy
import json
import subprocess
import sys
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.benchmarks.runs import CORPUS
from tests.support.strategies import PNG, objects, text, values

from dragoman_adapters import langchain, swarm
from dragoman_adapters.langchain import convert_to_openai_messages

from .samples import PDF, ai_fields, call, ids, names, raw_call

OPTIONS = [
    {"text_format": text_format, "include_id": include_id, "pass_through_unknown_blocks": passes}
    for text_format in ("string", "block")
    for include_id in (False, True)
    for passes in (True, False)
]


@pytest.fixture(scope="module")
def lc():
    from langchain_core import messages

    return messages


def openai_original(messages, **options):
    from langchain_core.messages import convert_to_openai_messages

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return convert_to_openai_messages(copy.deepcopy(messages), **options)


def swarm_original(messages):
    from ragas.integrations.swarm import convert_to_ragas_messages

    return convert_to_ragas_messages(messages)


def langgraph_original(messages, **options):
    from ragas.integrations.langgraph import convert_to_ragas_messages

    return convert_to_ragas_messages(messages, **options)


def outcome(function, *arguments, **options):
    """The result, or the exception's type. pydantic's error counts as the ValueError that it is."""
    try:
        return function(*arguments, **options)
    except Exception as error:
        return ValueError if type(error).__name__ == "ValidationError" else type(error)


def assistant(arguments):
    function = {"name": "count", "arguments": arguments}
    return {"role": "assistant", "content": None, "tool_calls": [{"function": function}]}


class TestSwarmToRagas:
    RUN = [
        {"role": "user", "content": "Count bin 1."},
        {**assistant('{"bin": 1}'), "sender": "Keeper", "function_call": None},
        {"role": "tool", "tool_call_id": "c1", "tool_name": "count", "content": "7"},
        {"role": "assistant", "content": "Seven.", "sender": "Keeper", "tool_calls": None},
    ]

    def test_a_run_gives_messages_that_a_sample_takes(self):
        from ragas import MultiTurnSample

        converted = swarm.convert_to_ragas_messages(self.RUN)
        assert converted == swarm_original(self.RUN)
        assert MultiTurnSample(user_input=converted).user_input[1].tool_calls[0].args == {"bin": 1}

    @pytest.mark.parametrize(
        ("message", "error"),
        [
            ({"content": "Hi"}, KeyError),
            ({"role": None, "content": "Hi"}, KeyError),
            ({"role": "user"}, KeyError),
            ({"role": "system", "content": "Hi"}, ValueError),
            ({"role": "User", "content": "Hi"}, ValueError),
            ({"role": "user", "content": [{"type": "text", "text": "Hi"}]}, ValueError),
            (assistant('{"bin'), json.JSONDecodeError),
            (assistant(""), json.JSONDecodeError),
            (assistant("[1]"), ValueError),
        ],
    )
    def test_errors(self, message, error):
        for function in (swarm.convert_to_ragas_messages, swarm_original):
            assert outcome(function, [message]) is error

    functions = st.fixed_dictionaries({"name": names, "arguments": objects.map(json.dumps)})
    calls = st.fixed_dictionaries({"function": functions}, optional={"id": ids, "type": text})
    others = {"sender": values, "refusal": values, "function_call": values, "parts": values}
    turns = st.fixed_dictionaries(
        {"role": st.just("assistant"), "tool_calls": st.none() | st.lists(calls, max_size=3)},
        optional={"content": st.none() | text, **others},
    ) | st.fixed_dictionaries(
        {"role": st.sampled_from(["user", "tool", "user", "tool", "system"]), "content": text},
        optional={"tool_call_id": values, **others},
    )

    @given(st.lists(turns, max_size=4))
    def test_generated_messages(self, messages):
        ours = outcome(swarm.convert_to_ragas_messages, messages)
        assert ours == outcome(swarm_original, messages)


class TestDifferencesFromSwarmToRagas:
    def test_no_tool_calls_key(self):
        messages = [{"role": "assistant", "content": "Hi"}]
        assert outcome(swarm_original, messages) is KeyError
        assert swarm.convert_to_ragas_messages(messages)[0].tool_calls == []

    @pytest.mark.parametrize("role", ["user", "tool"])
    def test_null_content(self, role):
        messages = [{"role": role, "content": None}]
        assert outcome(swarm_original, messages) is ValueError
        assert swarm.convert_to_ragas_messages(messages)[0].content == ""

    @pytest.mark.parametrize(("arguments", "expected"), [({"bin": 1}, {"bin": 1}), (None, {})])
    def test_arguments_that_are_no_text(self, arguments, expected):
        assert outcome(swarm_original, [assistant(arguments)]) is TypeError
        (turn,) = swarm.convert_to_ragas_messages([assistant(arguments)])
        assert turn.tool_calls[0].args == expected

    def test_content_that_is_no_string(self):
        from pydantic import ValidationError

        messages = [{"role": "user", "content": [1]}]
        with pytest.raises(ValidationError):
            swarm_original(messages)
        with pytest.raises(ValueError, match=r"messages\[0\].*dragoman\.convert") as caught:
            swarm.convert_to_ragas_messages(messages)
        assert type(caught.value) is ValueError


@st.composite
def messages_for_ragas(draw):
    """Messages whose calls the original sees: those with a raw copy, in the same order."""
    from langchain_core import messages as lc

    content = draw(st.one_of(text, text, text, text, st.lists(text, max_size=1)))
    kwargs = draw(st.dictionaries(st.sampled_from(["refusal", "reasoning_content"]), text))
    fields = {"name": draw(st.none() | names), "additional_kwargs": kwargs}
    cls = draw(st.sampled_from([lc.HumanMessage, lc.SystemMessage, lc.ToolMessage, lc.AIMessage]))
    if cls is lc.ToolMessage:
        fields["tool_call_id"] = draw(ids)
    elif cls is lc.AIMessage and draw(st.booleans()):
        raw = st.builds(raw_call, ids, objects.map(json.dumps), names)
        kwargs["tool_calls"] = draw(st.lists(raw, max_size=3))
    return cls(content, **fields)


class TestLangChainToRagas:
    @settings(max_examples=200)
    @given(st.lists(messages_for_ragas(), max_size=4))
    def test_generated_messages(self, messages):
        ours = outcome(langchain.convert_to_ragas_messages, messages)
        assert ours == outcome(langgraph_original, messages)

    def test_metadata_is_the_originals(self, lc):
        messages = [lc.HumanMessage("Hi", id="m1"), lc.ToolMessage("7", tool_call_id="c1")]
        converted = langchain.convert_to_ragas_messages(messages, metadata=True)
        for ours, message in zip(converted, messages, strict=True):
            assert ours.metadata["id"] == message.id
        assert converted == langgraph_original(messages, metadata=True)

    def test_errors_point_to_convert(self, lc):
        for message, error in [
            (lc.HumanMessage([{"type": "text", "text": "Hi"}]), TypeError),
            (lc.AIMessage([]), TypeError),
            (lc.ChatMessage("Hi", role="user"), ValueError),
            (lc.HumanMessageChunk("Hi"), ValueError),
            ({"role": "user", "content": "Hi"}, ValueError),
        ]:
            assert outcome(langgraph_original, [message]) is error
            with pytest.raises(error, match=r"dragoman\.convert"):
                langchain.convert_to_ragas_messages([message])

    def test_a_broken_raw_call_raises(self, lc):
        messages = [lc.AIMessage("", additional_kwargs={"tool_calls": [raw_call("c1", '{"b')]})]
        for function in (langchain.convert_to_ragas_messages, langgraph_original):
            assert outcome(function, messages) is json.JSONDecodeError


class TestDifferencesFromLangChainToRagas:
    def test_the_standard_field(self, lc):
        messages = [lc.AIMessage("", tool_calls=[call("c1", bin=1)])]
        assert langgraph_original(messages)[0].tool_calls is None
        (found,) = langchain.convert_to_ragas_messages(messages)[0].tool_calls
        assert (found.name, found.args) == ("count", {"bin": 1})

    def test_invalid_calls(self, lc):
        messages = [lc.AIMessage("", invalid_tool_calls=[{"name": "count", "args": '{"b'}])]
        assert langgraph_original(messages)[0].tool_calls is None
        (found,) = langchain.convert_to_ragas_messages(messages)[0].tool_calls
        assert found.args == {"_raw": '{"b'}

    def test_a_raw_copy_that_disagrees(self, lc):
        kwargs = {"tool_calls": [raw_call("c1", '{"bin": 1}'), raw_call("c2", "{}")]}
        messages = [lc.AIMessage("", tool_calls=[call("c1", bin=2)], additional_kwargs=kwargs)]
        assert [c.args for c in langgraph_original(messages)[0].tool_calls] == [{"bin": 1}, {}]
        (turn,) = langchain.convert_to_ragas_messages(messages)
        assert [c.args for c in turn.tool_calls] == [{"bin": 2}]

    def test_metadata_of_the_models_turn(self, lc):
        messages = [lc.AIMessage("Hi", id="m2")]
        assert langgraph_original(messages, metadata=True)[0].metadata is None
        assert langchain.convert_to_ragas_messages(messages, True)[0].metadata["id"] == "m2"


def block(type, **fields):
    return st.fixed_dictionaries({"type": st.just(type), **fields})


FIXED_BLOCKS = [
    {"type": "text", "text": "Cached.", "cache_control": {"type": "ephemeral"}},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,'/9j/4AAQSk'"}},
    {"type": "image_url", "image_url": "https://example.com/a.png", "index": 1},
    {"type": "image_url"},
    {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}},
    {"type": "file", "file": {"file_data": f"data:application/pdf;base64,{PDF}"}},
    {"type": "file", "file": {"file_data": PDF, "filename": "a.pdf"}},
    {"type": "file", "file": {"file_id": "file-7"}},
    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "no base64"}},
    {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}},
    {"type": "image"},
    {"type": "document", "source": {"type": "url", "url": "https://example.com/a.pdf"}},
    {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"},
    {"type": "redacted_thinking", "data": "c2ln"},
    {"type": "reasoning", "id": "rs_1", "summary": []},
    {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}},
    {"type": "image", "image": {"format": "jpeg", "source": {"bytes": b"\xff\xd8"}}},
    {"type": "guard_content", "guard_content": {"text": "Guarded."}},
    {"guard_content": {"text": {"text": "Guarded."}}},
    {"type": "media", "mime_type": "image/webp", "data": b"RIFF"},
    {"type": "media", "mime_type": "audio/wav", "data": b"RIFF"},
    {"type": "media", "mime_type": "image/png", "file_uri": "gs://bins/a.png"},
    {"type": "image", "url": "https://example.com/a.png", "extras": {"detail": "low"}},
    {"type": "image", "base64": PNG, "mime_type": "image/png"},
    {"type": "image", "base64": PNG},
    {"type": "image", "file_id": "file-7"},
    {"type": "image", "source_type": "base64", "data": PNG, "mime_type": "image/png"},
    {"type": "audio", "base64": "SUQz", "mime_type": "audio/mpeg"},
    {"type": "audio", "url": "https://example.com/a.wav"},
    {"type": "file", "base64": PDF, "mime_type": "application/pdf"},
    {"type": "file", "base64": PNG, "mime_type": "image/png", "extras": {"filename": "a.png"}},
    {"type": "file", "base64": PDF, "mime_type": "a/b", "metadata": {"filename": "a.pdf"}},
    {"type": "file", "source_type": "id", "id": "file-7"},
    {"type": "file", "file_id": "file-7", "filename": "a.pdf"},
    {"type": "file", "url": "https://example.com/a.pdf"},
    {"type": "file", "source_type": "text", "text": "Notes."},
    {"type": "video", "url": "https://example.com/a.mp4"},
    {"type": "text-plain", "text": "Notes.", "mime_type": "text/plain"},
    {"type": "tool_call", "id": "c1", "name": "count", "args": {}},
    {"type": "function_call_output", "call_id": "c1", "output": "7"},
    {"type": "hologram", "beam": 3},
]
plain_blocks = st.one_of(
    text,
    block("text", text=text),
    block("refusal", refusal=text),
    block("json", json=values),
    st.sampled_from(FIXED_BLOCKS),
)
results = block("tool_result", tool_use_id=ids, content=values | st.lists(plain_blocks, max_size=2))
call_blocks = block("tool_use", id=ids, name=names, input=objects) | block(
    "function_call", call_id=ids, name=names, arguments=text
)
content = text | st.lists(
    plain_blocks | results.filter(lambda r: is_typed(r["content"])), max_size=3
)
model_content = text | st.lists(plain_blocks | call_blocks, max_size=3)


def is_typed(content):
    return type(content) is not list or all(type(b) is not dict or "type" in b for b in content)


@st.composite
def likes(draw):
    """A message in any of the forms that the original takes."""
    from langchain_core import messages as lc
    from langchain_core.load import dumpd

    role = draw(st.sampled_from("user human ai assistant system developer tool function".split()))
    fields = draw(st.fixed_dictionaries({}, optional={"name": names, "id": text}))
    if role in ("ai", "assistant"):
        fields |= draw(ai_fields(model_content))
        if draw(st.booleans()):
            listed = fields["tool_calls"]
            fields["tool_calls"] = [raw_call(c["id"], json.dumps(c["args"])) for c in listed]
        elif draw(st.booleans()):
            del fields["tool_calls"]
    else:
        fields["content"] = draw(content)
    fields |= {"tool": {"tool_call_id": "c1"}, "function": {"name": "count"}}.get(role, {})
    form = draw(st.sampled_from(["dict", "typed", "object", "dumped", "pair", "string", "chat"]))
    if form in ("dict", "typed"):
        return {"role" if form == "dict" else "type": role, **fields}
    if form == "pair" and role not in ("tool", "function"):
        return (role, fields["content"])
    if form == "string":
        return draw(text)
    if form == "chat":
        return lc.ChatMessage(draw(content), role=draw(names))
    (message,) = lc.convert_to_messages([{"role": role, **fields}])
    dumped = dumpd(message)  # It can't hold bytes.
    return dumped if form == "dumped" and "not_implemented" not in str(dumped) else message


class TestToOpenAI:
    @pytest.mark.parametrize("options", OPTIONS[::3], ids=str)
    def test_each_block(self, options):
        for each in FIXED_BLOCKS:
            message = {"role": "user", "content": ["Look.", each]}
            ours = outcome(convert_to_openai_messages, message, **options)
            assert ours == outcome(openai_original, message, **options), each

    @settings(max_examples=400)
    @given(st.lists(likes(), min_size=1, max_size=2), st.sampled_from(OPTIONS))
    def test_generated_messages(self, messages, options):
        before = copy.deepcopy(messages)
        ours = outcome(convert_to_openai_messages, messages, **options)
        assert ours == outcome(openai_original, messages, **options)
        assert messages == before

    @pytest.mark.parametrize(
        "fields",
        [
            {"name": 7},
            {"id": ["m1"]},
            {"tool_calls": [{"name": 7, "args": {}, "id": "c1"}]},
            {"tool_calls": [{"name": "count", "args": {}, "id": 7}]},
        ],
        ids=str,
    )
    def test_a_name_or_id_of_another_type_is_refused(self, fields):
        with pytest.raises(ValueError, match=r"messages\[0\]: expected strings"):
            convert_to_openai_messages([{"role": "assistant", "content": "", **fields}])

    def test_one_message_gives_one_dict(self, lc):
        for message in ("Hi", {"role": "user", "content": "Hi"}, lc.HumanMessage("Hi")):
            assert convert_to_openai_messages(message) == {"role": "user", "content": "Hi"}

    def test_other_containers(self, lc):
        from langchain_core.prompt_values import ChatPromptValue, StringPromptValue

        chunks = [lc.AIMessageChunk(words, id="run-1") for words in "ab"]
        prompts = StringPromptValue(text="Hi"), ChatPromptValue(messages=chunks)
        for messages in ([], ("user", "Hi"), chunks, *prompts):
            assert convert_to_openai_messages(messages) == openai_original(messages)

    @pytest.mark.parametrize(
        ("message", "error"),
        [
            ({"content": "Hi"}, ValueError),
            ({"role": "user"}, ValueError),
            ({"role": "critic", "content": "Hi"}, ValueError),
            ({"role": "user", "content": 7}, ValueError),
            ({"role": "user", "content": [7]}, ValueError),
            ({"role": "function", "content": "7"}, ValueError),
            ({"role": "tool", "content": "7"}, KeyError),
            ({"role": "system", "content": "Hi", "__openai_role__": 7}, TypeError),
            ({"role": "ai", "content": "", "tool_calls": [{"name": "count"}]}, TypeError),
            ({"role": "ai", "content": "", "tool_calls": [raw_call("c1", "[]")]}, ValueError),
            (
                {"role": "ai", "content": "", "tool_calls": [raw_call("c", "{")]},
                json.JSONDecodeError,
            ),
            (("user", "Hi", "there"), NotImplementedError),
            (7, NotImplementedError),
        ],
    )
    def test_errors(self, message, error):
        for function in (convert_to_openai_messages, openai_original):
            assert outcome(function, [message]) is error

    def test_an_error_names_its_message_after_results_were_split_off(self):
        result = {"type": "tool_result", "tool_use_id": "c1", "content": "7"}
        messages = [("user", [result, result]), ("user", [{"type": "text", "text": 7}])]
        with pytest.raises(ValueError, match=r"^messages\[1\]"):
            convert_to_openai_messages(messages)

    def test_an_unknown_text_format_and_a_removal(self, lc):
        for function in (convert_to_openai_messages, openai_original):
            assert outcome(function, "Hi", text_format="html") is ValueError
            assert outcome(function, [lc.RemoveMessage("m1")]) is ValueError

    def test_dicts_need_no_langchain(self):
        script = (
            "import sys; sys.modules['langchain_core'] = None\n"
            "from dragoman_adapters.langchain import convert_to_openai_messages\n"
            "print(convert_to_openai_messages([('human', 'Hi')], text_format='block'))"
        )
        printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert printed.stdout == "[{'role': 'user', 'content': [{'type': 'text', 'text': 'Hi'}]}]\n"

    @pytest.mark.skipif(not CORPUS.is_dir(), reason="needs recorded requests")
    @pytest.mark.parametrize("options", OPTIONS, ids=str)
    def test_recorded_histories(self, histories, options):
        pairs = [(history, outcome(openai_original, history, **options)) for history in histories]
        accepted = [(history, expected) for history, expected in pairs if type(expected) is list]
        equal = sum(
            outcome(convert_to_openai_messages, history, **options) == expected
            for history, expected in accepted
        )
        print(f"{equal} equal, of {len(accepted)} accepted, of {len(histories)}")
        assert len(accepted) > len(histories) / 2
        assert equal >= 0.98 * len(accepted)


@pytest.fixture(scope="module")
def histories():
    paths = [*CORPUS.glob("openai-chat/*.jsonl"), *CORPUS.glob("anthropic/*.jsonl")]
    lines = [
        line
        for path in paths
        if not path.name.endswith((".responses.jsonl", ".streams.jsonl"))
        for line in path.read_bytes().split(b"\n")
    ]
    records = [json.loads(line) for line in lines if line]
    return [record["messages"] if type(record) is dict else record for record in records]


class TestDifferencesFromToOpenAI:
    def user(self, *blocks):
        return {"role": "user", "content": list(blocks)}

    def test_a_block_without_a_type(self):
        message = self.user({"cachePoint": {"type": "default"}})
        assert outcome(openai_original, message) is KeyError
        assert convert_to_openai_messages(message) == message

    @pytest.mark.parametrize(
        "image",
        [
            {"image": {"format": "png", "source": {"bytes": PNG}}},
            {"type": "media", "mime_type": "image/png", "data": PNG},
        ],
    )
    def test_base64_in_place_of_bytes(self, image):
        assert outcome(openai_original, self.user(image)) is TypeError
        (converted,) = convert_to_openai_messages(self.user(image))["content"]
        assert converted["image_url"] == {"url": f"data:image/png;base64,{PNG}"}

    @pytest.mark.parametrize(
        ("malformed", "error"),
        [
            ({"type": "text"}, KeyError),
            ({"type": "text", "text": None}, TypeError),
            ({"type": "file", "base64": PDF}, KeyError),
            ({"type": "tool_use", "id": "c1", "name": "count", "input": {}}, AttributeError),
        ],
    )
    def test_malformed_blocks_that_break_the_original(self, malformed, error):
        assert outcome(openai_original, self.user(malformed)) is error
        with pytest.raises(ValueError, match=r"^messages\[0\]"):
            convert_to_openai_messages(self.user(malformed))

    @pytest.mark.parametrize(
        "malformed",
        [
            {"type": "text", "text": None},
            {"type": "image", "url": ""},
            {"type": "image", "source": {"type": "hex", "media_type": "image/png", "data": "89"}},
        ],
    )
    def test_malformed_blocks_that_the_original_copies(self, malformed):
        assert len(openai_original(self.user(malformed), text_format="block")["content"]) == 1
        with pytest.raises(ValueError, match=r"^messages\[0\]"):
            convert_to_openai_messages(self.user(malformed), text_format="block")

    def test_pydantics_error(self):
        from pydantic import ValidationError

        with pytest.raises(ValidationError):
            openai_original(self.user(7))
        with pytest.raises(ValueError, match=r"messages\[0\]") as caught:
            convert_to_openai_messages(self.user(7))
        assert type(caught.value) is ValueError

    def test_arguments_that_are_no_json(self, lc):
        from datetime import date

        message = lc.AIMessage("", tool_calls=[call("c1", day=date(2026, 1, 2))])
        assert outcome(openai_original, message) is TypeError
        (written,) = convert_to_openai_messages(message)["tool_calls"]
        assert written["function"]["arguments"] == '{"day": "2026-01-02"}'

    def test_a_file_without_a_name(self, lc):
        message = self.user({"type": "file", "base64": PDF, "mime_type": "application/pdf"})
        with pytest.warns(UserWarning, match="filename"):
            expected = lc.convert_to_openai_messages(message)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert convert_to_openai_messages(message) == expected

    def test_passed_blocks_are_copies(self, lc):
        message = lc.HumanMessage([{"type": "hologram", "beams": [3]}])
        assert lc.convert_to_openai_messages(message)["content"][0] is message.content[0]
        (passed,) = convert_to_openai_messages(message)["content"]
        assert passed == message.content[0]
        assert passed["beams"] is not message.content[0]["beams"]
