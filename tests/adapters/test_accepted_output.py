"""Unusual media, citations and edits, which the frameworks' own classes must take."""

import base64
import io
import json

import attrs
import pytest
from tests.support.strategies import PNG

import dragoman
from dragoman import (
    AIMessage,
    Citation,
    Conversation,
    HumanMessage,
    Media,
    Reasoning,
    ServerToolCall,
    Text,
    Tool,
    ToolCall,
    ToolMessage,
)

IMAGE = Media("image", data=PNG, media_type="image/png")
SVG = base64.b64encode(b"<svg/>").decode()
HEIC = base64.b64encode(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic").decode()
URL = "https://example.com/bins"
CALLS = AIMessage(
    [ToolCall("count", id="a", arguments={}), ToolCall("weigh", id="b", arguments={})]
)
RESULTS = [ToolMessage("7", tool_call_id="a"), ToolMessage("2 kg", tool_call_id="b")]
RUN = Conversation([HumanMessage("Bolts?"), CALLS, *RESULTS])


def codes(result):
    return [notice.code for notice in result.notices]


def edited(conversation, index, *messages):
    """The conversation with these messages in place of the one at `index`."""
    before, after = conversation.messages[:index], conversation.messages[index + 1 :]
    return attrs.evolve(conversation, messages=[*before, *messages, *after])


def with_parts(conversation, index, *parts):
    return edited(conversation, index, attrs.evolve(conversation.messages[index], parts=parts))


def native(conversation, format):
    return dragoman.read(dragoman.write(conversation, to=format).data, source=format)


def request(kind, content, **fields):
    return {"kind": "request", "parts": [{"part_kind": kind, "content": content, **fields}]}


class TestPydanticAI:
    CALL = {"part_kind": "tool-call", "tool_name": "count", "tool_call_id": "a", "args": {}}
    ASKED = {"kind": "response", "parts": [CALL]}
    LINK = {"tool_name": "count", "tool_call_id": "a"}
    ERRORS = [{"type": "missing", "loc": ["bin"], "msg": "Field required", "input": {}}]
    RETRIES = [("retry-prompt", {}), ("retry-feedback", {"retry": {"cause": "model_retry"}})]

    def built(self, conversation):
        return dragoman.write(conversation, to="pydantic-ai", objects=True)

    @pytest.mark.parametrize("span", [(0, 0), (2, 1), (-1, 1), (None, 1)])
    def test_a_span_that_covers_nothing_is_no_anchor(self, span):
        cited = Text("Hi", citations=[Citation(URL, start=span[0], end=span[1])])
        written = self.built(Conversation([AIMessage(cited)]))
        (citation,) = written.data[0].parts[0].citations
        assert (citation.anchor, citation.sources[0].url) == (None, URL)
        assert [notice.value["end"] for notice in written.notices] == [span[1]]

    def test_a_citation_without_a_source_is_reported(self):
        cited = Text("Hi", citations=[Citation(start=0, end=1)])
        written = self.built(Conversation([AIMessage(cited)]))
        assert not written.data[0].parts[0].citations
        assert codes(written) == ["citations-dropped"]

    def test_what_its_classes_would_refuse_still_comes_back(self):
        anchor = {"start": 0, "end": 0, "kind": "content"}
        citation = {"sources": [{"url": URL, "kind": "web"}], "anchor": anchor}
        text = {"part_kind": "text", "content": "Hi", "citations": [citation]}
        search = {"part_kind": "builtin-tool-call", "tool_name": "search", "args": [1]}
        saved = [{"kind": "response", "parts": [text, search]}, request("retry-prompt", {"a": 1})]
        assert dragoman.convert(saved, to="pydantic-ai").data == saved

    @pytest.mark.parametrize(("kind", "fields"), RETRIES)
    @pytest.mark.parametrize("content", ["Again.", ERRORS])
    def test_parts_added_to_feedback(self, kind, fields, content):
        read = dragoman.read([request(kind, content, **fields)])
        (said,) = read.messages[0].parts
        written = self.built(with_parts(read, 0, said, Text("Soon."), IMAGE))
        feedback, prompt = written.data[0].parts
        assert (feedback.part_kind, feedback.content) == ("retry-feedback", f"{said.text}\nSoon.")
        assert (prompt.content[0].base64, written.notices) == (PNG, ())

    @pytest.mark.parametrize("text", ["42", '{"bin": 1}', '["Again."]'])
    def test_errors_replaced_by_other_json_are_text(self, text):
        read = dragoman.read([request("retry-prompt", self.ERRORS)])
        assert self.built(with_parts(read, 0, Text(text))).data[0].parts[0].content == text

    @pytest.mark.parametrize("added", [Text("Soon."), IMAGE])
    def test_a_part_added_to_a_tools_retry(self, added):
        read = dragoman.read([self.ASKED, request("retry-prompt", "Again.", **self.LINK)])
        changed = with_parts(read, 1, Text("Again."), added)
        written = self.built(changed).data
        assert written[1].parts[0].outcome == "retried"
        result = dragoman.read(written).messages[1]
        assert (result.text, result.is_error) == (changed.messages[1].text, True)
        assert any(isinstance(part, Media) for part in result.parts) == (added is IMAGE)

    @pytest.mark.parametrize("values", [[], ["ok"], ["ok", "done"], [{"a": 1}], ["ok", {"a": 1}]])
    def test_a_result_reads_the_same_once_its_file_is_removed(self, values):
        shown = {"kind": "image-url", "url": URL, "media_type": "image/png"}
        read = dragoman.read([self.ASKED, request("tool-return", [*values, shown], **self.LINK)])
        changed = with_parts(read, 1, *read.messages[1].parts[:-1])
        assert dragoman.read(self.built(changed).data).messages[1].text == changed.messages[1].text

    def test_added_parts_are_in_their_proper_form(self):
        read = dragoman.read([self.ASKED, request("tool-return", "7", **self.LINK)])
        search = ServerToolCall("search", id="s", arguments=[1])
        changed = with_parts(read, 0, search, *read.messages[0].parts)
        asked, told = self.built(with_parts(changed, 1, Text("7"), Media("image", url=URL))).data
        assert (asked.parts[0].args, told.parts[0].content[1].url) == ("[1]", URL)


@pytest.mark.parametrize("kind", ["image", "audio", "video"])
@pytest.mark.parametrize("url", ["images/a.png", "/a.png", "C:\\a.png", "https://", "http://a b/c"])
def test_llamaindex_gets_no_path_for_a_url(kind, url):
    chat = Conversation([HumanMessage(["See.", Media(kind, url=url), Media(kind, url="s3://b/a")])])
    written = dragoman.write(chat, to="llamaindex", objects=True)
    assert [str(block.url) for block in written.data[0].blocks[1:]] == ["s3://b/a"]
    assert [(n.code, n.value["url"]) for n in written.notices] == [("media-dropped", url)]


@pytest.mark.parametrize(
    ("format", "shape"),
    [
        ("haystack", "messages"),
        ("autogen", "messages"),
        ("autogen", "chat"),
        ("smolagents", "messages"),
        ("smolagents", "steps"),
    ],
)
class TestImageTypes:
    @pytest.mark.parametrize(
        ("data", "media_type"), [(SVG, "image/svg+xml"), (HEIC, "image/heic"), (HEIC, None)]
    )
    def test_one_that_the_class_refuses_is_reported(self, format, shape, data, media_type):
        image = Media("image", data=data, media_type=media_type)
        shown = ToolMessage(["7", image], tool_call_id="a")
        chat = edited(edited(RUN, 2, shown), 0, HumanMessage(["See.", image]))
        written = dragoman.write(chat, to=format, shape=shape, objects=True)
        lost = [n.value["data"] for n in written.notices if n.code == "media-dropped"]
        assert lost == [data, data]

    @pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp", "bmp", "tiff"])
    def test_the_usual_ones_arrive(self, format, shape, kind):
        from PIL import Image

        Image.new("RGB", (1, 1)).save(file := io.BytesIO(), kind)
        image = Media("image", data=file.getvalue(), media_type=f"image/{kind}")
        chat = Conversation([HumanMessage(["See.", image])])
        written = dragoman.write(chat, to=format, shape=shape, objects=True, fail_on=["content"])
        assert dragoman.read(written.data).messages[0].parts[1].kind == "image"


@pytest.mark.parametrize(
    ("format", "message"),
    [
        ("autogen", {"type": "UserMessage", "source": "user", "content": ["See.", {"data": SVG}]}),
        (
            "smolagents",
            {
                "role": "user",
                "content": [{"type": "image", "image": f"data:image/svg+xml;base64,{SVG}"}],
            },
        ),
        (
            "llamaindex",
            {
                "role": "user",
                "additional_kwargs": {},
                "blocks": [{"block_type": "image", "url": "images/a.png"}],
            },
        ),
    ],
)
def test_a_formats_own_unfit_image_comes_back_unless_it_is_repaired(format, message):
    read = dragoman.read([message], source=format)
    assert dragoman.write(read, to=format).data == [message]
    assert codes(dragoman.write(read, to=format, objects=True, repair=True)) == ["media-dropped"]


@pytest.mark.parametrize(
    ("block", "key"),
    [
        ({"type": "text", "text": "secret", "id": "msg_1", "annotations": []}, "text"),
        ({"type": "refusal", "refusal": "secret", "id": "msg_1"}, "refusal"),
        ({"type": "thinking", "thinking": "secret"}, "thinking"),
        ({"type": "reasoning", "reasoning": "secret"}, "reasoning"),
    ],
)
def test_a_langchain_block_keeps_its_key_when_its_text_is_emptied(block, key):
    from langchain_core.messages import convert_to_openai_messages

    read = dragoman.read([{"type": "ai", "data": {"content": [block]}}])
    changed = with_parts(read, 0, attrs.evolve(read.messages[0].parts[0], text=""))
    built = dragoman.write(changed, to="langchain", objects=True).data
    assert built[0].content == [{**block, key: ""}]
    assert dragoman.read(built).messages == changed.messages
    convert_to_openai_messages(built)


def test_a_langchain_block_without_text_gets_none():
    saved = [{"type": "ai", "data": {"content": [{"type": "reasoning", "id": "rs_1"}]}}]
    assert dragoman.read(saved).messages[0].parts == (Reasoning(""),)
    assert dragoman.convert(saved, to="langchain").data == saved


class TestAtif:
    @pytest.mark.parametrize("ids", [["new", "b"], [None, "b"], ["b"]])
    def test_a_result_that_names_no_call_of_its_step(self, ids):
        read = native(RUN, "atif")
        calls = read.messages[1].parts[-len(ids) :]
        calls = [attrs.evolve(call, id=id) for call, id in zip(calls, ids, strict=True)]
        changed = with_parts(read, 1, *calls)
        written = dragoman.write(changed, to="atif")
        problems = [(n.code, n.value) for n in written.notices if n.kind == "problem"]
        assert ("field-illegal", "a") in problems
        assert "field-illegal" in [notice.code for notice in dragoman.check(written.data)]
        with pytest.raises(dragoman.InvalidInputError, match="repair"):
            dragoman.write(changed, to="atif", objects=True)
        step = dragoman.write(changed, to="atif", objects=True, repair=True).data.steps[1]
        assert {result.content for result in step.observation.results} == {"7", "2 kg"}

    @pytest.mark.parametrize(("listed", "found"), [([], ["field-illegal"] * 2), (None, [])])
    def test_only_a_step_with_a_list_of_calls_is_held_to_it(self, listed, found):
        saved = dragoman.write(RUN, to="atif").data
        saved["steps"][1]["tool_calls"] = listed
        assert [notice.code for notice in dragoman.check(saved)] == found
        assert dragoman.convert(saved, to="atif").data == saved
        dragoman.convert(saved, to="atif", objects=True, repair=bool(found))


class TestAgUiTools:
    INPUT = {"threadId": "t", "runId": "r", "messages": [], "tools": []}

    def test_an_added_one_gets_a_description(self):
        from ag_ui.core import RunAgentInput

        changed = attrs.evolve(dragoman.read(self.INPUT), tools=[Tool("count")])
        written = dragoman.write(changed, to="ag-ui", shape="request").data
        assert RunAgentInput.model_validate(written).tools[0].description == ""

    @pytest.mark.parametrize("tool", [{"name": "count"}, {"name": "count", "description": None}])
    def test_its_own_gets_one_from_repair(self, tool):
        given = {**self.INPUT, "tools": [tool]}
        assert dragoman.convert(given, to="ag-ui", shape="request").data == given
        built = dragoman.convert(given, to="ag-ui", shape="request", objects=True, repair=True)
        assert built.data.tools[0].description == ""


class TestDeepEval:
    @pytest.fixture(autouse=True)
    def elsewhere(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)  # DeepEval keeps files in the working directory.

    def read(self, *outputs):
        calls = [{"name": "count", "output": output} for output in outputs]
        answer = {"role": "assistant", "content": "Seven.", "tools_called": calls}
        return dragoman.read({"turns": [{"role": "user", "content": "Bolts?"}, answer]})

    def outputs(self, conversation):
        case = dragoman.write(conversation, to="deepeval", objects=True).data
        return [call.output for call in case.turns[1].tools_called]

    @pytest.mark.parametrize("output", ["", [], {}, False, 0])
    def test_an_empty_output_goes_with_its_result(self, output):
        read = self.read(output)
        assert json.dumps(self.outputs(read)) == json.dumps([output])
        assert self.outputs(edited(read, 2)) == [None]
        assert self.outputs(with_parts(read, 2)) == [""]

    def test_an_empty_result_takes_the_place_of_null(self):
        read = self.read(None)
        assert self.outputs(edited(read, 1, read.messages[1], ToolMessage(()))) == [""]

    def test_only_the_readers_own_ids_go_unreported(self):
        read = self.read("7", None)
        assert dragoman.write(read, to="deepeval").notices == ()
        first, second = read.messages[1].parts
        changed = with_parts(read, 1, first, attrs.evolve(second, id="mine"))
        notices = dragoman.write(changed, to="deepeval").notices
        assert [(notice.code, notice.value) for notice in notices] == [("id-dropped", "mine")]


@pytest.mark.parametrize("left", [0, 1])
def test_agent_framework_takes_its_own_result_as_user_text(left):
    read = native(RUN, "agent-framework")
    changed = with_parts(read, 1, read.messages[1].parts[left])
    built = dragoman.write(changed, to="agent-framework", objects=True, repair=True).data
    assert [message.role for message in built] == ["user", "assistant", "tool", "user"]


@pytest.mark.parametrize(
    ("format", "message"),
    [
        ("otel-genai", AIMessage(ServerToolCall("search", id="s", arguments={"query": "bolts"}))),
        ("otel-genai", HumanMessage(Media("image", file_id="file-1"))),
        ("inspect", AIMessage(Text("Hi", citations=[Citation(URL, start=0, end=2)]))),
        ("deepeval", HumanMessage(Media("audio", url=URL, media_type="audio/wav"))),
    ],
)
def test_a_lone_part_is_detected(format, message):
    read = dragoman.read(dragoman.write(Conversation([message]), to=format, shape="messages").data)
    assert (read.source, read.messages) == (format, (message,))
