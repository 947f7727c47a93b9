import json
from datetime import datetime

from tests.cli.test_bulk import peak_memory
from tests.support.command import chat, dragoman, lines, write_runs
from tests.support.delegation import PARENT, SUB_AGENT, stored

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    ServerToolCall,
    ServerToolResult,
    ToolCall,
    ToolMessage,
)
from dragoman._stats import Stats


def figures(stdin, *flags):
    return json.loads(dragoman("stats", "--json", *flags, stdin=stdin).out)


def test_a_run_and_its_sub_agent_are_added_up():
    assert figures(stored(PARENT, SUB_AGENT)) == {
        "conversations": 2,
        "sub_agents": 1,
        "messages": 8,
        "roles": {"assistant": 3, "user": 2, "tool": 2, "system": 1},
        "lengths": {
            "messages": {"min": 3, "median": 4, "mean": 4, "max": 5},
            "characters": {"min": 34, "median": 550.5, "mean": 550.5, "max": 1067},
        },
        "formats": {"dragoman": 2},
        "models": {"large": 2, "small": 1},
        "tokens": {
            "input": 2500,
            "output": 35,
            "cached": 1000,
            "cache_write": None,
            "reasoning": None,
        },
        "replies_with_tokens": 2,
        "cost": 0.25,
        "replies_with_cost": 1,
        "time": {
            "first": "2026-03-01T09:00:00+00:00",
            "last": "2026-03-01T09:01:30+00:00",
            "seconds": 90,
        },
        "problems": {},
        "tools": {"task": {"calls": 1, "errors": 0}, "read": {"calls": 1, "errors": 1}},
    }


def test_the_table_says_how_much_was_recorded():
    rows = [
        " ".join(row.split()) for row in dragoman("stats", stdin=stored(PARENT)).out.split("\n")
    ]
    assert {"cost $0.25, recorded for 1 of 2 replies", "task 1 0", "input 2,500"} <= set(rows)
    assert "cost           not recorded" in dragoman("stats", stdin=lines(chat())).out
    assert figures(lines(chat()))["cost"] is None


def test_problems_and_a_providers_own_tools():
    search = [
        ServerToolCall("search", id="s"),
        ServerToolResult("", tool_call_id="s", is_error=True),
    ]
    broken = AIMessage([*search, ToolCall.from_json("count", "{", id="a")])
    found = figures(stored(Conversation([broken, ToolMessage("7", tool_call_id="b")])))
    assert found["problems"] == {"arguments-illegal": 1, "orphan-result": 1, "unanswered-call": 1}
    assert found["tools"]["search"] == {"calls": 1, "errors": 1}


def test_a_time_without_a_zone_is_in_utc():
    late = AIMessage("Done.", time=datetime(2026, 3, 1, 9, 2))
    assert Stats([Conversation([*PARENT.messages, late])]).seconds == 120


def test_filters_run_first_and_may_leave_nothing():
    runs = lines(*({"messages": chat(), "reward": n % 2} for n in range(5)))
    found = figures(runs, "--filter", "where=reward=1", "--filter", "drop-calls=count")
    assert (found["conversations"], found["messages"], found["tools"]) == (2, 4, {})
    assert dragoman("stats", "--filter", "where=reward=7", stdin=runs).out.split()[1] == "0"


def test_names_stay_text_and_bad_input_gives_no_figures():
    out = dragoman("stats", stdin=stored(Conversation([Message("Hi", role="a\x1b[2J\nb")]))).out
    assert "a\\x1b[2J\\nb" in out
    done = dragoman("stats", stdin=lines(chat()) + b"oops\n")
    assert (done.returncode, done.out, "<stdin>:2" in done.err) == (1, "", True)


def test_memory_does_not_grow_with_the_file(tmp_path):
    small, large = (
        peak_memory("stats", write_runs(tmp_path / f"{count}.jsonl", count, "x" * 2000))
        for count in (2000, 20000)
    )
    assert large < 1.2 * small
