"""Finds the question and the earlier turns, which only the model's prompt shows.

The prompt is JSON, but a message's blocks are in Java's `toString`: `[{text=Hi, type=text}]`.
That form has no quoting, so only text and a lone result can be read back from it.
"""

import re
from datetime import datetime

from dragoman import Reasoning, Text, ToolCall, ToolMessage
from dragoman.toolkit import from_text, to_text

from ..common.agent_logs import Thread

_TEXT = re.compile(r"\[\{(?:type=text, )?text=(.*?)(?:, type=text)?\}\]", re.S)
_NEXT_TEXT = re.compile(r"(?:, type=text)?\}, \{(?:type=text, )?text=")
_TOOL_TRAFFIC = re.compile(
    r"type=tool_(use|result)[,}]|\{tool(Use|Result)=\{|^\s*<function_results>|</function_calls>\s*$"
)
_RESULT = re.compile(r"(?:source=null, text=|<stdout>)(.*?)(?:, reasoningText=|</stdout>)", re.S)
_ANSWER = re.compile(r"\s*(?:<thinking>(.*?)</thinking>)?\s*(?:<answer>)?(.*?)(?:</answer>)?", re.S)


def read_prompt(text: str, thread: Thread, time: datetime | None) -> bool:
    """Add what `thread` doesn't have yet. Says whether the prompt could be read."""
    match prompt := from_text(text):
        case {"messages": list(messages)} if all(type(each) is dict for each in messages):
            turns = [(each.get("role"), to_text(each.get("content"))) for each in messages]
        case _:
            return False
    while turns and turns[-1][0] != "user":  # The opening words that the model is to continue.
        turns.pop()
    if thread.turns:
        turns = turns[-1:]
    elif system := prompt.get("system"):
        thread.system(to_text(system).strip(), None)
    for index, (role, content) in enumerate(turns, 1):
        if _TOOL_TRAFFIC.search(content):
            _add_result(content, thread)
            continue
        texts = _NEXT_TEXT.split(match[1]) if (match := _TEXT.fullmatch(content)) else [content]
        if role == "user":
            thread.user(list(map(Text, texts)), time if index == len(turns) else None)
        elif match := _ANSWER.fullmatch("\n".join(texts).rstrip()):
            thought = [Reasoning(match[1].strip())] if match[1] else []
            thread.reply(None, None).parts += [*thought, Text(match[2].strip())]
    return bool(turns)


def _add_result(content: str, thread: Thread) -> None:
    """After `returnControl`, the next prompt has the result that the application sent."""
    last = thread.messages(-1)
    calls = [part for turn in last for part in turn.parts if type(part) is ToolCall]
    if len(calls) == len(results := _RESULT.findall(content)) == 1:
        return thread.add(ToolMessage(results[0], tool_call_id=calls[0].id, name=calls[0].name))
    text = "an earlier call or result is only in a prompt, in a form that can't be read back"
    thread.note("content", "record-dropped", text, content)
