"""The records of a session file and of `stream-json`. Both wrap Anthropic's messages."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from dragoman import Conversation, Part, ReadContext, Text, ToolCall, ToolMessage
from dragoman.toolkit import Fields, dig, extras_for

from ..anthropic import finish_reason_of, is_result, read_block, read_result, read_usage
from ..common import issuer_of
from ..common.agent_logs import Log, RecordTypes, Reply, Thread, take_time
from .threads import INJECTED, Threads, is_from_client, with_nested

# What `Threads` has read, and the copies of a result for the screen.
_ENVELOPE = (
    "uuid parentUuid isSidechain userType cwd sessionId version gitBranch agentId session_id "
    "parent_tool_use_id toolUseResult tool_use_result sourceToolAssistantUUID"
).split()
_CLIENT = "<synthetic>"  # The model's name on text that Claude Code itself wrote.

_issuer_of = lru_cache(maxsize=64)(issuer_of)


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    records, log = with_nested(data if type(data) is list else [data]), Log(context)
    threads = Threads(records, log)
    log.read(records, _TYPES, thread_of=threads.of, skip=threads.skipped)
    threads.link()
    return log.conversations()


def _blocks(owner: Fields, key: str = "content") -> list[Fields]:
    if type(owner.data.get(key)) is str:
        return [Fields({"type": "text", "text": owner.need(key, str)}, owner, key)]
    return [Fields(block, owner, key, at) for at, block in enumerate(owner.need(key, list))]


def _open(record: Fields) -> tuple[Fields, datetime | None]:
    record.ignore(*_ENVELOPE)
    message = record.one("message")
    message.ignore("role", "type")
    return message, take_time(record)


def _user(record: Fields, thread: Thread) -> None:
    message, time = _open(record)
    parts, results = [], []
    for block in _blocks(message):
        if is_result(block.data):
            results.append(read_result(block))
        else:
            parts.append(read_block(block))
    if rest := message.rest():
        record.leave("message", rest)
    for result in results:
        extras, id = result.extras, result.tool_call_id
        if not parts and (aside := record.rest()):
            extras = extras_for(record.context.format, extras, aside=aside)
        name, failed = _tool_name(thread, id), result.is_error
        thread.add(
            ToolMessage(
                result.parts, tool_call_id=id, name=name, is_error=failed, time=time, extras=extras
            )
        )
    if parts and is_from_client(record.data):
        thread.system(parts, time, record)
    elif parts:
        # A teammate's message is all the task that a sub-agent gets.
        is_task = thread.parent and not thread.turns
        thread.user(parts, time, record, None if is_task else INJECTED)


def _tool_name(thread: Thread, id: str | None) -> str | None:
    """The core would find it too, but at the cost of a second pass over a long log."""
    for part in thread.last_reply.parts if thread.last_reply else ():
        if type(part) is ToolCall and part.id == id:
            return part.name
    return None


def _assistant(record: Fields, thread: Thread) -> None:
    message, time = _open(record)
    model = message.take("model", str)
    issuer = _issuer_of(model, "anthropic")
    parts = [read_block(block, issuer) for block in _blocks(message)]
    if model == _CLIENT:
        return thread.system(parts, time, record)
    reason, id = message.take("stop_reason", str), message.take("id", str)
    counts = Fields(message.take("usage", dict) or {}, message, "usage")
    usage, cost = read_usage(counts), record.take("costUSD", float)
    if usage and id and thread.last_reply is None:
        _uncount(thread, id)
    reply = thread.reply(id, time)
    known = len(reply.parts)
    # Some versions repeat the blocks so far on each line.
    reply.parts += parts[known:] if parts[:known] == reply.parts else parts
    reply.model, reply.usage = model, usage or reply.usage
    if usage and cost is not None:  # Early versions repeat it on each line, like the tokens.
        reply.add_cost(cost)
    if reason:
        reply.finish_reason = finish_reason_of(reason)
    reply.aside |= record.rest() | message.rest()
    if rest := counts.rest():
        reply.aside["usage"] = rest


def _uncount(thread: Thread, id: str) -> None:
    """A prompt that was typed between a reply's calls splits it. Only the last half has usage."""
    last = next((turn for turn in reversed(thread.turns) if type(turn) is Reply), None)
    if last and last.id == id and any(type(part) is ToolCall for part in last.parts):
        last.usage = None


def _system(record: Fields, thread: Thread) -> None:
    """Only a slash command's output is for the model. Other subtypes are status lines."""
    if record.take("subtype", str) == "local_command":
        record.ignore(*_ENVELOPE)
        thread.system(record.take("content", str) or "", take_time(record), record)


def _attachment(record: Fields, thread: Thread) -> None:
    """Context for the model, or a prompt that the user typed while the model worked."""
    record.ignore(*_ENVELOPE)
    attachment, time = record.child("attachment"), take_time(record)
    content, parts = attachment.data.get("content"), list[Part]()
    if attachment.data.get("type") == "queued_command":
        parts += map(read_block, _blocks(attachment, "prompt"))
        if is_from_client(attachment.data):
            return thread.system(parts, time, record)
        return thread.user(parts, time, record, INJECTED)
    texts = content if type(content) is list else [content]
    if any(texts) and all(type(text) is str for text in texts):
        attachment.ignore("content", "stdout", "command")  # A hook's output is the content.
        thread.system([Text(str(text)) for text in texts], time, record)
    else:
        message = "an attachment wasn't read, as the log lacks the text that the model got for it"
        thread.note("detail", "extras-dropped", message, attachment.data)


def _result(record: Fields, thread: Thread) -> None:
    """It repeats the last answer, which `--output-format json` has nowhere else."""
    text = record.take("result", str)
    if record.take("is_error", bool):
        errors = record.data.get("errors") or text or record.data.get("subtype")
        thread.note("problem", "stream-error", "the run ended in an error", errors)
    elif text and thread.last_reply is None:
        reply = thread.reply(None, None)
        reply.parts.append(Text(text))
        reply.usage = read_usage(record.child("usage"))
        record.ignore("total_cost_usd")
        reply.keep(record)
    thread.charge(record.data.get("total_cost_usd"), thread.last_reply, anew=_is_first(record.data))
    thread.last_reply = None
    if (output := record.data.get("structured_output")) is not None:
        thread.metadata["structured_output"] = output


def _is_first(result: dict[str, Any]) -> bool:
    """Whether the totals are this prompt's alone, as when a new process resumes a session."""
    totals, own = (
        result.get("modelUsage") or result.get("model_usage"),
        dig(result, "usage", "output_tokens"),
    )
    return (
        bool(own)
        and type(totals) is dict
        and own in [dig(each, "outputTokens") for each in totals.values()]
    )


_TYPES: RecordTypes = {
    "user": _user,
    "assistant": _assistant,
    "system": _system,
    "attachment": _attachment,
    "result": _result,
    "custom-title": lambda record, thread: thread.describe(title=record.data.get("customTitle")),
    **dict.fromkeys(
        "summary ai-title last-prompt progress file-history-snapshot queue-operation "
        "permission-mode agent-name agent-color agent-setting tag mode pr-link worktree-state "
        "attribution-snapshot stream_event rate_limit_event tool_progress tool_use_summary "
        "auth_status prompt_suggestion control_request control_response keep_alive".split()
    ),
}
