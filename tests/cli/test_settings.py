"""`--set`, and the shapes of a reply."""

import json

import pytest
from tests.support.command import dragoman

ASK = {"messages": [{"role": "user", "content": "Hi."}], "temperature": 1}


@pytest.mark.parametrize("jobs", [1, 2])
def test_set_adds_and_removes_settings(tmp_path, jobs):
    (file := tmp_path / "in.jsonl").write_text(f"{json.dumps(ASK)}\n" * 3)
    settings = ["model=4.1", "max_tokens=5", "temperature=null", "stop=END"]
    flags = [word for setting in settings for word in ("--set", setting)]
    done = dragoman("convert", file, "--to", "mistral", "--jobs", jobs, *flags)
    expected = {"messages": ASK["messages"], "model": "4.1", "max_tokens": 5, "stop": ["END"]}
    assert list(map(json.loads, done.out.splitlines())) == [expected] * 3


@pytest.mark.parametrize(
    ("setting", "said"),
    [("max_token=5", "max_tokens"), ("max_tokens=many", "max_tokens"), ("seed", "NAME=VALUE")],
)
def test_a_bad_setting_is_named(setting, said):
    done = dragoman("convert", "--to", "mistral", "--set", setting, stdin=json.dumps(ASK).encode())
    assert done.returncode and said in done.err and not done.out


@pytest.mark.parametrize("shape", ["response", "stream"])
def test_a_reply_is_read_again(shape):
    turn = {"role": "assistant", "content": "Seven."}
    to_chat = ("convert", "--to", "openai-chat", "--shape")
    reply = dragoman(*to_chat, shape, stdin=json.dumps([turn]).encode())
    assert "chat.completion" in reply.out
    assert json.loads(dragoman(*to_chat, "messages", stdin=reply.stdout).out) == [turn]
