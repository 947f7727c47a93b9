"""Plays a stream's chunks, or a result's steps, into the UI message that they make."""

from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, derived, merged, to_text

from .blocks import Block
from .detect import TEXT_CHUNKS
from .read_ui import read_ui_message

_WHOLE = ("text", "reasoning", "reasoning-file", "custom", "steering-message")


def read_stream(data: Any, context: ReadContext) -> Conversation:
    """A UI message stream, or a `fullStream`."""
    run = _Run(context)
    for chunk in context.each(data):
        run.add(chunk)
    return run.conversation({})


def read_result(data: Any, context: ReadContext) -> Conversation:
    """What `generateText` returns. Its other keys are views of the steps."""
    result = Fields(data, context)
    run, details = _Run(context), []
    for step in result.each("steps"):
        run.add(Fields({"type": "start-step"}, step))
        for part in step.each("content"):
            run.add(part)
        response = step.child("response")
        response.ignore("messages")
        details.append(step.rest())
    return run.conversation({**result.rest(), "steps": details})


class _Run:
    def __init__(self, context: ReadContext) -> None:
        self._open: set[tuple[str, str | None]] = set()
        self._cut: set[int] = set()  # The places of the messages that broke off.
        self._context = context
        self._messages: list[Block] = []
        self._others: list[Block] = []
        self._texts: dict[tuple[str, str | None], Block] = {}
        self._tools: dict[str, Block] = {}
        self._pieces: list[tuple[Block, str, list[str]]] = []
        self._growing: dict[int, list[str]] = {}

    def conversation(self, aside: Block) -> Conversation:
        if self._open:
            self._break_off()
        for part, key, pieces in self._pieces:
            if key == "text" or "input" not in part:
                part[key] = "".join(pieces)
        messages = [
            message
            for place, data in enumerate(self._messages)
            for message in read_ui_message(
                Fields(data, self._context), "assistant", is_cut=place in self._cut
            )
        ]
        aside = merged(aside, {"chunks": self._others})
        return Conversation(messages, extras=derived(self._context, aside))

    def _break_off(self) -> None:
        self._cut.add(len(self._messages) - 1)

    @property
    def _parts(self) -> list[Block]:
        if not self._messages:
            self._messages.append({"parts": []})
        parts: list[Block] = self._messages[-1]["parts"]
        return parts

    def add(self, chunk: Fields) -> None:
        kind = chunk.need("type", str)
        if kind in TEXT_CHUNKS:
            self._text(chunk, *kind.split("-"))
        elif kind.startswith("tool-"):
            self._tool(chunk, kind)
        elif kind == "file" and type(file := chunk.data.get("file")) is dict:
            data = file.get("base64Data") or file.get("base64")
            url = data and f"data:{file.get('mediaType')};base64,{data}"
            chunk.ignore(*["file"] if url else [])
            self._parts.append({"type": kind, "mediaType": file.get("mediaType"), "url": url})
        elif kind in (*_WHOLE, "file") or kind.startswith(("source", "data-")):
            if not chunk.data.get("transient"):
                self._parts.append({"type": kind, **chunk.rest()})
        else:
            self._control(chunk, kind)
        if rest := chunk.rest():
            self._others.append({"type": kind, **rest})

    def _control(self, chunk: Fields, kind: str) -> None:
        if kind == "start":
            if self._open and self._parts:  # Merged streams may each send a start of their own.
                self._break_off()
            for what, id in self._open:
                if what == "tool":
                    self._tools.pop(id or "", None)
            self._texts, self._open = {}, {("message", None)}
            self._messages.append({"id": chunk.take("messageId", str), "parts": []})
        elif kind == "finish":
            self._open.discard(("message", None))
        elif kind == "abort":
            self._break_off()
        elif kind == "start-step":
            self._parts.append({"type": "step-start"})
            self._texts = {}
        elif kind == "reset-step":  # The step is tried again, and the client forgets its parts.
            while self._parts and self._parts[-1]["type"] != "step-start":
                part = self._parts.pop()
                self._others.append(part)
                self._tools.pop(to_text(part.get("toolCallId")), None)
            self._texts, self._open = {}, self._open & {("message", None)}
        elif kind == "error":
            problem = f"the stream reports an error: {chunk.data.get('errorText', '')}"
            self._context.note("problem", "stream-error", problem, chunk.rest())

    def _extend(self, part: Block, key: str, chunk: Fields, *names: str) -> None:
        if id(part) not in self._growing:
            self._growing[id(part)] = []
            self._pieces.append((part, key, self._growing[id(part)]))
        self._growing[id(part)] += [chunk.take(name, str) or "" for name in names]

    def _set_metadata(self, part: Block, key: str, chunk: Fields) -> None:
        """The client keeps only the last, so an earlier one goes with the other chunks."""
        if metadata := chunk.take("providerMetadata", dict):
            if part.get(key, metadata) != metadata:
                self._others.append({"type": part["type"], key: part[key]})
            part[key] = metadata

    def _text(self, chunk: Fields, kind: str, phase: str) -> None:
        key = kind, chunk.take("id", str)
        if phase == "start" and key in self._open:
            self._break_off()
        if phase == "start" or key not in self._texts:
            self._texts[key] = {"type": kind}
            self._parts.append(self._texts[key])
        part = self._texts[key]
        self._extend(part, "text", chunk, "delta", "text", "textDelta")
        self._set_metadata(part, "providerMetadata", chunk)
        if phase == "start":
            self._open.add(key)
        elif phase == "end":
            self._open.discard(key)

    def _tool(self, chunk: Fields, kind: str) -> None:
        if kind in ("tool-approval-request", "tool-approval-response", "tool-input-end"):
            return
        id = chunk.take("toolCallId", str) or chunk.need("id", str)
        part = self._tools.get(id)
        begins = kind in (
            "tool-input-start",
            "tool-input-available",
            "tool-input-error",
            "tool-call",
        )
        if kind == "tool-input-start" and ("tool", id) in self._open:
            self._break_off()
            part = None
        if part is None or (begins and part["state"] != "input-streaming"):
            name = chunk.need("toolName", str)
            part = {"type": f"tool-{name}", "toolCallId": id, "state": "input-streaming"}
            self._tools[id] = part
            self._parts.append(part)
        if chunk.take("dynamic", bool) and part["type"] != "dynamic-tool":
            part |= {"type": "dynamic-tool", "toolName": part["type"].removeprefix("tool-")}
        chunk.ignore("toolName")
        if chunk.take("providerExecuted", bool):
            part["providerExecuted"] = True
        if begins:
            self._set_metadata(part, "callProviderMetadata", chunk)
        if kind in ("tool-input-start", "tool-input-delta"):
            self._open.add(("tool", id))
            self._extend(part, "rawInput", chunk, "inputTextDelta", "delta")
            return
        self._open.discard(("tool", id))
        if "input" in chunk.data and (begins or "input" not in part):
            part["input"] = chunk.data["input"]
        chunk.ignore("input")
        if part.pop("preliminary", False):
            progress = {"toolCallId": id, "output": part.pop("output"), "preliminary": True}
            self._others.append({"type": "tool-output-available", **progress})
        if kind in ("tool-output-available", "tool-result"):
            part |= {"state": "output-available", "output": chunk.take("output", object)}
            if chunk.take("preliminary", bool):
                part["preliminary"] = True
        elif kind in ("tool-input-error", "tool-output-error", "tool-error"):
            error = chunk.take("errorText", str) or chunk.take("error", object) or ""
            part |= {"state": "output-error", "errorText": to_text(error)}
        else:
            part["state"] = "output-denied" if kind == "tool-output-denied" else "input-available"
