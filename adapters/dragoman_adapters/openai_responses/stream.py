"""Joins a recorded stream's events into the responses that they spell."""

from typing import Any

from dragoman import Conversation, Message, ReadContext
from dragoman.toolkit import Fields, Pieces, append, extras_for

from ..common import AMONG_EVENTS, refuse_messages
from .documents import read_response
from .kinds import is_block, is_result

_ENDS = ("response.completed", "response.incomplete", "response.failed")
_NO_ID = "__fake_id__"  # The Agents SDK's, for every response of a Chat Completions model.

# Text that grows in a block: the item's type, the key of its list, the block's type and its key.
_IN_BLOCK = {
    "response.output_text": ("message", "content", "output_text", "text"),
    "response.refusal": ("message", "content", "refusal", "refusal"),
    "response.reasoning_text": ("reasoning", "content", "reasoning_text", "text"),
    "response.reasoning_summary_text": ("reasoning", "summary", "summary_text", "text"),
}
# Text that grows in the item: the item's type, the object that holds the text if any, and its key.
_IN_ITEM = {
    "response.function_call_arguments": ("function_call", None, "arguments"),
    "response.custom_tool_call_input": ("custom_tool_call", None, "input"),
    "response.mcp_call_arguments": ("mcp_call", None, "arguments"),
    "response.code_interpreter_call_code": ("code_interpreter_call", None, "code"),
    "response.apply_patch_call_operation_diff": ("apply_patch_call", "operation", "diff"),
}
_BLOCK_LISTS = {
    "response.content_part": ("message", "content"),
    "response.reasoning_summary_part": ("reasoning", "summary"),
}
# What an item starts as, if the recording begins after the event that added it.
_UNSEEN: dict[str, dict[str, Any]] = {
    "message": {"role": "assistant"},
    "function_call": {"call_id": "", "name": ""},
    "custom_tool_call": {"call_id": "", "name": ""},
}


class _Numbered(dict[int, Any]):
    """A list in the making, whose indexes may come in any order and with gaps."""


class _Object(dict[str, Any]):
    """A copy that may be changed, of an object in the input."""


def read_stream(data: Any, context: ReadContext) -> Conversation:
    """A turn for each response, as a connection may carry several."""
    events = context.each(data)
    refuse_messages(events)
    responses = [_Response()]
    unfinished: set[str] = set()
    for event in events:
        kind = event.need("type", str)
        if kind.startswith("response."):
            head = event.data.get("response")
            if unfinished and kind != "response.created" and _id_of(head) in unfinished:
                event.fail("the events of several responses are interleaved; record each apart")
            if (last := responses[-1]).is_over(kind, event.data):
                if not last.ended and (id := _id_of(last.head)):
                    unfinished.add(id)
                unfinished.discard(_id_of(head))
                responses.append(_Response())
        elif is_block(event.data) or is_result(event.data):
            event.fail(AMONG_EVENTS)
        responses[-1].add(kind, event)
    messages: list[Message] = []
    bodies = [Fields(response.joined(), context) for response in responses]
    # A call that is approved runs in the response after the one that asked.
    outputs = [[item.data for item in body.each("output")] for body in bodies[1:]]
    for response, body, later in zip(responses, bodies, [*outputs, []], strict=True):
        messages += read_response(body, cut_off=not response.ended, later=later)
    return Conversation(messages, extras=extras_for(context.format, hints={"derived": True}))


def _id_of(response: Any) -> str:
    id = response.get("id") if type(response) is dict else None
    return id if type(id) is str and id != _NO_ID else ""


class _Response:
    def __init__(self) -> None:
        self.head: dict[str, Any] = {}
        self.items = _Numbered()
        self.error: Any = None
        self.unread: list[dict[str, Any]] = []
        self.ended = False
        self.item_ids: dict[int, Any] = {}
        self.number: Any = None

    def is_over(self, kind: str, event: dict[str, Any]) -> bool:
        """Whether an event is the next response's, of which a log may not have kept the first."""
        head, id = event.get("response"), _id_of(self.head)
        if kind == "response.created":  # A resumed stream announces its response again.
            return self.ended or (bool(self.head or self.items) and not (id and id == _id_of(head)))
        if self.ended:
            return not self._repeats(kind, event)
        if type(self.number) is int and event.get("sequence_number") == self.number + 1:
            return False  # Some gateways give each event new ids.
        if head is not None:
            return bool(id) and _id_of(head) not in ("", id)
        index, item_id = event.get("output_index"), event.get("item_id")
        return type(index) is int and bool(item_id) and self.item_ids.get(index, item_id) != item_id

    def _repeats(self, kind: str, event: dict[str, Any]) -> bool:
        """Whether an event that comes after the end says nothing new."""
        head, item, output = event.get("response"), event.get("item"), self.head.get("output")
        if type(head) is dict:
            is_same = head.get("id") == self.head.get("id") and head.get("output") == output
            return is_same and kind in _ENDS
        if type(item) is dict:
            return kind.endswith(".done") and type(output) is list and item in output
        if kind.endswith(".done") and event.get("item_id"):
            return event["item_id"] in self.item_ids.values()
        return all(event.get(key) is None for key in ("delta", "text", "part", "output_index"))

    def add(self, kind: str, event: Fields) -> None:
        self.number = event.data.get("sequence_number")
        if type(index := event.data.get("output_index")) is int and event.data.get("item_id"):
            self.item_ids[index] = event.data["item_id"]
        stem, _, stage = kind.rpartition(".")
        if stem in _IN_BLOCK and stage in ("delta", "done"):
            item_type, list_key, block_type, key = _IN_BLOCK[stem]
            _grow(self._block(event, item_type, list_key, block_type), key, stage, event, key)
        elif stem in _IN_ITEM and stage in ("delta", "done"):
            item_type, inner, key = _IN_ITEM[stem]
            item = self._item(event, item_type)
            _grow(_object(item, inner) if inner else item, key, stage, event, key)
        elif stem == "response.output_item":
            if item := event.take("item", dict) or {}:
                self.items[self._index(event, stage == "added")] = item
        elif stem in _BLOCK_LISTS:
            item_type, list_key = _BLOCK_LISTS[stem]
            blocks = _list(self._item(event, item_type), list_key)
            blocks[event.take(f"{list_key}_index", int) or 0] = event.need("part", dict)
        elif kind == "response.output_text.annotation.added":
            notes = _list(self._block(event, "message", "content", "output_text"), "annotations")
            notes[len(notes)] = event.need("annotation", dict)
        elif stem == "response.shell_call_command":
            commands = _list(_object(self._item(event, "shell_call"), "action"), "commands")
            _grow(commands, event.take("command_index", int) or 0, stage, event, "command")
        elif stem == "response.shell_call_output_content":
            self._add_shell_output(stage, event)
        elif stem == "response" and event.data.get("response") is not None:
            self.head = event.need("response", dict)
            self.ended = self.ended or kind in _ENDS
        elif kind == "error":
            event.ignore("type", "sequence_number")
            self.error = event.take("error", object) or event.rest() or "error"
        elif event.data.get("delta"):  # Any other event only tells of progress.
            self.unread.append(event.data)

    def _add_shell_output(self, stage: str, event: Fields) -> None:
        outputs = _list(self._item(event, "shell_call_output"), "output")
        index = event.take("command_index", int) or 0
        if stage == "done":
            outputs.update(enumerate(event.take("output", list) or (), index))
            return
        delta = event.child("delta")
        for key in ("stdout", "stderr"):
            append(_object(outputs, index), key, delta.take(key, str) or "")

    def _index(self, event: Fields, is_new: bool = False) -> int:
        """Some vendors don't number their items: then an event is about the latest."""
        index = event.take("output_index", int)
        return next(reversed(self.items), 0) + is_new if index is None else index

    def _item(self, event: Fields, item_type: str) -> dict[str, Any]:
        index = self._index(event)
        if index not in self.items:
            self.items[index] = {"type": item_type, **_UNSEEN.get(item_type, {})}
        return _object(self.items, index)

    def _block(self, event: Fields, item_type: str, key: str, block_type: str) -> dict[str, Any]:
        blocks = _list(self._item(event, item_type), key)
        block = _object(blocks, event.take(f"{key}_index", int) or 0)
        if not block:
            block |= {"type": block_type, "refusal" if block_type == "refusal" else "text": ""}
        return block

    def joined(self) -> dict[str, Any]:
        response = dict(self.head)
        # The last event has the whole output, except from servers that spare themselves the copy.
        if self.items and not (self.ended and response.get("output")):
            response["output"] = _finished(self.items)
        if self.error:
            response["error"] = response.get("error") or self.error
        if self.unread:
            response["events"] = self.unread
        return response


def _grow(owner: dict[Any, Any], key: Any, stage: str, event: Fields, whole_key: str) -> None:
    if stage == "delta":
        append(owner, key, event.take("delta", str) or "")
    elif (whole := event.take(whole_key, str)) is not None:
        owner[key] = whole


def _object(owner: dict[Any, Any], key: Any) -> dict[str, Any]:
    old = owner.get(key)
    if type(old) is not _Object:
        old = owner[key] = _Object(old if type(old) is dict else {})
    return old


def _list(owner: dict[str, Any], key: str) -> _Numbered:
    old = owner.get(key)
    if type(old) is not _Numbered:
        old = owner[key] = _Numbered(enumerate(old if type(old) is list else ()))
    return old


def _finished(value: Any) -> Any:
    if type(value) is Pieces:
        return "".join(value)
    if type(value) is _Numbered:
        return [_finished(value[index]) for index in sorted(value)]
    if type(value) is _Object:
        return {key: _finished(item) for key, item in value.items()}
    return value
