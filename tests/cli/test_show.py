import json
import os
import pty
import subprocess
from html.parser import HTMLParser

from tests.support.command import DRAGOMAN, chat, dragoman, lines
from tests.support.delegation import PARENT, SUB_AGENT, stored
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
        assert [link for link in links if link and ":" in link] == [f"data:image/png;base64,{PNG}"]
        assert "<script>alert(1)</script>" in page.text
        assert "url(" not in html and "\x1b" not in html


def test_a_sub_agent_stands_under_its_call_with_times_and_usage():
    out = dragoman(
        "show", stdin=stored(PARENT, SUB_AGENT), env={**os.environ, "COLUMNS": "200"}
    ).out
    rows = out.splitlines()
    assert rows[0].endswith("8 messages · 1 sub-agent · 1 min 30 s · 2,535 tokens · at least $0.25")
    expected = [
        "assistant · large · 1,200 tokens in (1,000 cached) · 30 out · $0.25"
        " · 2026-03-01 09:00:02 UTC",
        "  Be brief.",
        "    » sub-agent scout: 3 messages · 1 min 7 s",
        "          ✗ error after 1 min 6 s: No such file: zebra.c",
        "    ← result after 1 min 18 s: A file is missing.",
    ]
    assert [row for row in rows if row in expected] == expected
    assert dragoman("show", stdin=stored(SUB_AGENT)).out.startswith("── sub-agent scout · ")


def test_long_system_text_is_cut_only_on_a_screen():
    assert "The last rule." in dragoman("show", stdin=stored(PARENT)).out
    screen, end = pty.openpty()
    subprocess.run([DRAGOMAN, "show"], input=stored(PARENT), stdout=end, check=True)
    out = os.read(screen, 1 << 16).decode()
    os.close(screen), os.close(end)
    assert "815 more characters" in out and "The last rule." not in out


def test_the_limit_counts_the_runs_that_filters_leave_and_reads_no_further():
    stdin = stored(PARENT, SUB_AGENT) + lines(chat(1)) + b"oops\n"
    done = dragoman("show", "--limit", 2, stdin=stdin)
    assert (done.returncode, done.out.count("── "), "zebra" in done.out) == (0, 2, True)
    assert dragoman("show", stdin=stdin).returncode == 1
    runs = lines(*({"messages": chat(n), "reward": n % 2} for n in range(6)))
    text = Page(
        dragoman(*"show --html --limit 2 --filter where=reward=1".split(), stdin=runs).out
    ).text
    assert [n for n in range(6) if f"{n} bolts" in text] == [1, 3]
    done = dragoman("show", "--html", "--filter", "where=reward=7", stdin=runs)
    assert (done.returncode, done.out, "no conversation is left" in done.err) == (1, "", True)


def test_credentials_are_not_shown():
    image = Media("image", url="https://me:hunter2@h.example/a.png?token=hunter2")
    run = Conversation([HumanMessage([image])], metadata={"call": {"api_key": "hunter2"}})
    request = {"messages": chat(), "extra_headers": {"Authorization": "Bearer hunter2"}}
    for flags in ((), ("--html",)):
        out = dragoman("show", *flags, stdin=stored(run) + lines(request)).out
        assert "h.example" in out and "hunter2" not in out


def test_only_the_terminal_view_needs_rich(tmp_path):
    (tmp_path / "rich.py").write_text("raise ImportError('absent')")
    path = os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH"))))
    without = {"env": {**os.environ, "PYTHONPATH": path}, "stdin": lines(chat())}
    for arguments in ("show --html", "convert --to ragas", "detect", "check", "stats", "formats"):
        assert dragoman(*arguments.split(), **without).returncode == 0
    done = dragoman("show", **without)
    assert (done.returncode, "pip install 'rich>=13'" in done.err) == (1, True)
