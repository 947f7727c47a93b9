"""The events of `codex exec --json`. An item holds a call together with its result."""

from collections.abc import Callable, Iterator
from typing import Any

from dragoman import (
    Conversation,
    Part,
    ReadContext,
    Reasoning,
    ServerToolCall,
    Text,
    ToolMessage,
)
from dragoman.toolkit import Fields, to_text, tool_call

from ..common.agent_logs import Log, RecordTypes, Thread, kept, read_mcp_block
from .usage import counts_in, usage_of

Reader = Callable[[Fields, Thread], None]


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    log = Log(context)

    def start(record: Fields, thread: Thread) -> None:
        id = record.take("thread_id", str)
        if id != thread.metadata.get("session_id"):
            log.new_session().describe(session_id=id)

    log.read(_latest(data), {**_TYPES, "thread.started": start}, type_of=_type)
    return log.conversations()


def _latest(data: Any) -> list[Any]:
    """Each item once, where it first appears and as it last was. Ids start anew in each run."""
    records: list[Any] = []
    places: dict[str, int] = {}
    for record in data if type(data) is list else [data]:
        item = record.get("item") if type(record) is dict else None
        if type(item) is dict and type(item.get("id")) is str:
            if (place := places.setdefault(item["id"], len(records))) < len(records):
                records[place] = record
                continue
        elif type(record) is dict and record.get("type") in ("thread.started", "turn.started"):
            places.clear()
        records.append(record)
    return records


def _type(record: dict[str, Any]) -> object:
    if type(item := record.get("item")) is dict:
        return f"item {item.get('type') or item.get('item_type')}"
    return record.get("type")


def _item(record: Fields) -> Fields:
    item = record.child("item")
    item.ignore("type", "item_type")
    return item


def _says(cls: type[Text | Reasoning]) -> Reader:
    def read_text(record: Fields, thread: Thread) -> None:
        item = _item(record)
        item.ignore("id")
        thread.add_parts([cls(item.need("text", str))], None).keep(record)

    return read_text


def _ran(item: Fields, thread: Thread, name: str, arguments: Any, output: list[Part]) -> None:
    id, status = item.take("id", str), item.take("status", str)
    thread.add_parts([tool_call(name, id, arguments)], None)
    if status != "in_progress":
        failed = status in ("failed", "declined")
        thread.add(ToolMessage(output, tool_call_id=id, is_error=failed, extras=kept(item)))


def _command(record: Fields, thread: Thread) -> None:
    item = _item(record)
    arguments, output = {"command": item.need("command", str)}, item.take("aggregated_output", str)
    _ran(item, thread, "command_execution", arguments, [Text(output or "")])


def _tool(name: str, *keys: str) -> Reader:
    """For an item that has its arguments under `keys`, and no result but its status."""

    def read_call(record: Fields, thread: Thread) -> None:
        item = _item(record)
        arguments = {key: item.take(key, object) for key in keys}
        _ran(item, thread, name, arguments, [Text(item.take("status", str) or "")])

    return read_call


def _mcp(record: Fields, thread: Thread) -> None:
    item = _item(record)
    result = item.child("result")
    output = [read_mcp_block(block) for block in result.each("content")]
    if error := item.child("error").take("message", str):
        output.append(Text(error))
    if not output and (structured := result.take("structured_content", object)) is not None:
        output.append(Text(to_text(structured)))
    name = f"mcp__{item.need('server', str)}__{item.need('tool', str)}"
    _ran(item, thread, name, item.take("arguments", object), output)


def _collab(record: Fields, thread: Thread) -> None:
    item = _item(record)
    arguments = {key: item.take(key, object) for key in ("prompt", "receiver_thread_ids")}
    states = Text(to_text(item.take("agents_states", dict) or {}))
    _ran(item, thread, item.need("tool", str), arguments, [states])


def _search(record: Fields, thread: Thread) -> None:
    item = _item(record)
    id, arguments = item.take("id", str), {"query": item.take("query", str)}
    thread.add_parts([ServerToolCall("web_search", id=id, arguments=arguments)], None).keep(record)


def _completed(record: Fields, thread: Thread) -> None:
    """The count is for all that the model did since the prompt."""
    if thread.last_reply:
        thread.last_reply.usage = usage_of(counts_in(record.data.get("usage")))
    thread.last_reply = None


def _error(record: Fields, thread: Thread) -> None:
    thread.note("problem", "stream-error", "Codex reported an error", record.data)


_TYPES: RecordTypes = {
    "item agent_message": _says(Text),
    "item assistant_message": _says(Text),
    "item plan": _says(Text),
    "item reasoning": _says(Reasoning),
    "item command_execution": _command,
    "item file_change": _tool("file_change", "changes"),
    "item todo_list": _tool("todo_list", "items"),
    "item mcp_tool_call": _mcp,
    "item collab_tool_call": _collab,
    "item web_search": _search,
    "item error": _error,
    "turn.completed": _completed,
    "turn.failed": _error,
    "error": _error,
    "turn.started": None,
    "item.plan.delta": None,
}
