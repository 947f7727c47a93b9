"""A history, both ways. All that stands between two responses makes one request."""

from typing import Any

from dragoman import AIMessage, Conversation, Message, ReadContext, SystemMessage, WriteContext
from dragoman.toolkit import Fields, called_names, one_of

from .answers import output_tools, passed_over
from .blocks import Block
from .detect import KINDS, with_kind
from .requests import ENCLOSING, Request, write_request_parts
from .responses import NEXT, read_response, write_response

# What a saved run result or `Conversation` holds beside its messages. Other keys are a dataset's.
_RUN_KEYS = frozenset(
    """compactions conversation_id conversation_merged_tail conversation_messages
    conversation_revision conversation_run_start conversation_saved conversation_unchecked
    conversation_unsaved deferred_tool_requests metadata new_message_index output output_tool_name
    revision run_id traceparent usage""".split()
)


def read_history(data: Any, context: ReadContext) -> Conversation:
    """A list of messages, or a saved run that holds one."""
    if type(data) is not dict or data.get("messages") is None:
        return Conversation(read_messages(context.each(data)))
    run = Fields(data, context)
    messages = read_messages(run.each("messages"))
    metadata = run.columns(_RUN_KEYS)
    return Conversation(messages, metadata=metadata, extras=run.extras(run.rest(), derived=True))


def read_messages(items: list[Fields]) -> list[Message]:
    messages: list[Message] = []
    response: Fields | None = None  # It waits, in case the next request joins its extras.
    instructions: str | None = None
    items = [item if "kind" in item.data else Fields(with_kind(item.data), item) for item in items]
    outputs = output_tools(items)
    for item in items:
        kind = one_of(item, "kind", KINDS)
        item.need("parts", list)
        if item.data.get("state") == "complete" and kind == "response":
            item.spelling("state")
        request = Request(item, instructions, outputs) if kind == "request" else None
        if response is not None:
            unused = passed_over(item)
            if request and request.is_silent:
                response.leave(NEXT, request.leftovers)
                hints = {"next_uninstructed": request.uninstructed}
                messages.append(read_response(response, outputs, unused, **hints))
                response = None
                continue
            messages.append(read_response(response, outputs, unused))
        if request:
            messages += request.messages()
            instructions = request.new_instructions or instructions
        response = None if request else item
    return [*messages, read_response(response, outputs, ())] if response else messages


def write(conversation: Conversation, context: WriteContext) -> list[Block]:
    history = _History()
    called = called_names(conversation.messages)
    for index, message in enumerate(conversation.messages):
        hints = context.hints(message)
        if isinstance(message, AIMessage):
            response = write_response(message, context)
            history.close()
            history.written.append(response)
            if NEXT in response:
                history.open(response.pop(NEXT), "next_uninstructed" in hints)
                history.close()
            continue
        block, parts = write_request_parts(message, called.get(index, ""), context)
        if ENCLOSING in block or history.request is None:
            history.open(block.pop(ENCLOSING, {}), "uninstructed" in hints)
        if "instructions" in hints and isinstance(message, SystemMessage):
            history.instructions = block["content"]
        history.parts += parts
    history.close()
    return history.written


class _History:
    def __init__(self) -> None:
        self.written: list[Block] = []
        self.request: Block | None = None
        self.parts: list[Block] = []
        self.instructions: str | None = None
        self._uninstructed = False

    def open(self, leftovers: Block, uninstructed: bool) -> None:
        self.close()
        self.request, self.parts, self._uninstructed = dict(leftovers), [], uninstructed

    def close(self) -> None:
        if self.request is None:
            return
        for index, receipt in self.request.pop("parts", ()):
            self.parts.insert(index, receipt)
        if self.instructions and not self._uninstructed:
            self.request["instructions"] = self.instructions
        self.written.append({"parts": self.parts, **self.request, "kind": "request"})
        self.request = None
