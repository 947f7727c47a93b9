"""Open models' markup is read as their real chat templates write it."""

from importlib.metadata import distribution

import pytest
from transformers.utils.chat_template_utils import render_jinja_template

import dragoman


@pytest.mark.parametrize("family", ["qwen3_6", "glm4moe"])
def test_calls_with_tagged_arguments_as_real_templates_write_them(family):
    arguments = {"zip": "10115", "bin": 7, "all": True, "in": {"row": [1]}, "note": " a\n<b> "}
    types = {"zip": "string", "bin": "integer", "all": "boolean", "note": "string"}
    schema = {"properties": {key: {"type": kind} for key, kind in types.items()}}
    tools = [{"type": "function", "function": {"name": "count", "parameters": schema}}]
    calls = [{"name": "count", "arguments": arguments}, {"name": "now", "arguments": {}}]
    asked = {"role": "user", "content": "Count."}
    turn = {"role": "assistant", "content": "", "tool_calls": [{"function": c} for c in calls]}
    template = distribution("trl").locate_file(f"trl/chat_templates/{family}.jinja")
    (text,), _ = render_jinja_template([[asked, turn]], chat_template=template.read_text("utf-8"))
    said = text[text.index("<tool_call>") : text.rindex("</tool_call>")] + "</tool_call>"
    given = {"messages": [asked, {"role": "assistant", "content": said}], "tools": tools}
    read = dragoman.read(given)
    assert [{"name": c.name, "arguments": c.arguments} for c in read.messages[1].parts] == calls
    assert dragoman.write(read, to="openai-chat").data == given
    edited = read.map_text(lambda text: text.replace("10115", "gone"))
    assert "10115" not in str(dragoman.write(edited, to="openai-chat").data)
