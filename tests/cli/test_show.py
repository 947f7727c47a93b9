import json
import os
from html.parser import HTMLParser

from tests.support.command import chat, dragoman, lines
from tests.support.strategies import PNG

import dragoman as library
from dragoman import AIMessage, Conversation, HumanMessage, Media, Reasoning, ToolCall, ToolMessage

MARKUP = '<script>alert(1)</script><img src="https://example.com/x">[bold]b[/bold]\x1b[2J\x9b\u202e\ud800'
TRICKY = Conversation(
    [
        library.Message(MARKUP, role=MARKUP, name=MARKUP),
        HumanMessage(
            [
                Media("image", url="https://example.com/a.png"),
                Media("image", media_type="image/svg+xml", data=b"<svg/>"),
                Media("image", media_type='image/png" onload="x', data=PNG),
                Media("image", media_type="image/png", data='"><script>'),
                Media("image", data=PNG, filename=MARKUP),
            ]
        ),
        AIMessage([Reasoning(MARKUP), ToolCall.from_json(MARKUP, MARKUP, id="c")]),
        ToolMessage(MARKUP * 20, tool_call_id="c", is_error=True),
    ],
    metadata={MARKUP: MARKUP},
    notices=[library.Notice(MARKUP, kind="problem", message=MARKUP)],
)
STORED = json.dumps(library.write(TRICKY, to="dragoman").data).encode()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_calls_stand_beside_their_results_and_faults_are_marked():
    run = chat()
    run[1]["tool_calls"].insert(0, {"id": "c0", "function": {"name": "weigh", "arguments": "{"}})
    assert dragoman("show", stdin=lines(run)).out.splitlines()[5:11] == [
        "assistant",
        "  → weigh {",
        "    ! problem: The arguments are no JSON object.",
        "    ! problem: This call has no result.",
        '  → count {"bin": 0}',
        "    ← result: 0 bolts",
    ]


def test_text_stays_text_on_a_terminal():
    out = dragoman("show", stdin=STORED, env={**os.environ, "COLUMNS": "300"}).out
    assert "[bold]b[/bold]\\x1b[2J\\x9b\\u202e\\ud800" in out
    assert "✗ error" in out
    assert out.replace("\n", "").isprintable()


def test_text_stays_text_on_the_page_and_in_a_notebook():
    for html in (dragoman("show", "--html", stdin=STORED).out, TRICKY._repr_html_()):
        page = Page(html)
        frame = {"html", "head", "meta", "title", "body"}
        assert page.tags - frame == {"style", "section", "div", "span", "img", "details", "summary"}
        links = [
            value for name, value in page.attributes if name not in ("class", "alt", "content")
        ]
        assert [link for link in links if ":" in link] == [f"data:image/png;base64,{PNG}"]
        assert "<script>alert(1)</script>" in page.text
        assert "url(" not in html and "\x1b" not in html


def test_only_the_terminal_view_needs_rich(tmp_path):
    (tmp_path / "rich.py").write_text("raise ImportError('absent')")
    without = {"env": {**os.environ, "PYTHONPATH": str(tmp_path)}, "stdin": lines(chat())}
    for arguments in ("show --html", "convert --to ragas", "detect", "check", "formats"):
        assert dragoman(*arguments.split(), **without).returncode == 0
    done = dragoman("show", **without)
    assert (done.returncode, "pip install 'rich>=13'" in done.err) == (1, True)
