from tests.support.agent_logs import (
    ANSWER,
    ARGUMENTS,
    PROMPT,
    codes,
    cursor,
    cursor_run,
    said,
    text,
)

import dragoman
from dragoman import AIMessage, HumanMessage, ToolCall
from dragoman.testing import AdapterTests


class TestCursor(AdapterTests):
    format = "cursor"
    call = ToolCall("bash", arguments=ARGUMENTS)
    expected = [(cursor_run(), [HumanMessage(PROMPT), AIMessage(call), AIMessage(ANSWER)])]


def test_the_lack_of_results_is_reported():
    assert codes(dragoman.read(cursor_run())) == ["content-missing"]


def test_what_stands_around_the_query_is_injected():
    files = "<attached_files>a.py</attached_files>"
    run = dragoman.read([cursor("user", text(f"{files}\n<user_query>\nFix it.\n</user_query>"))])
    assert said(run) == [("system", files), ("user", "Fix it.")]
