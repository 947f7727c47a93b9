"""Gives each event to the invocation that it is a part of: the agent's, or a collaborator's."""

import ast
import base64
import re
from collections.abc import Iterator
from typing import Any

from dragoman import Citation, Conversation, Media, ReadContext
from dragoman.toolkit import Fields, media_kind

from ..common.agent_logs import Log, Thread, take_time
from .invocation import Invocation

_UUID_LENGTH = 36  # A step's `traceId` is its invocation's id, and a suffix.
_REPR = re.compile(r"""b(['"]).*\1""")


def read_response(data: Any, context: ReadContext) -> Iterator[Conversation]:
    for response in context.each(data):
        yield from _read(response.each("completion"), context)


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return _read(context.each(data), context)


def _read(events: list[Fields], context: ReadContext) -> Iterator[Conversation]:
    stream = _Stream(Log(context))
    for event in events:
        stream.add(event)
    for invocation in (stream.current, *stream.collaborators.values()):
        invocation.finish()
    return stream.log.conversations()


class _Stream:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.current = Invocation(log.main)
        self.collaborators: dict[tuple[Any, ...], Invocation] = {}
        self._sessions: dict[str | None, Thread] = {}

    def add(self, event: Fields) -> None:
        match event.data:
            case {"trace": {"trace": dict()}}:
                self._add_trace(event.one("trace"))
            case {"trace": dict()}:  # People collect `event["trace"]`, as ragas has them do.
                self._add_trace(event)
            case {"chunk": _}:
                self._add_chunk(event.one("chunk"))
            case {"returnControl": _}:
                self.current.return_control(event.one("returnControl"))
            case {"files": _}:
                self.current.files += map(_read_file, event.one("files").each("files"))
            case _ if any(str(key).endswith("Exception") for key in event.data):
                self.current.fail(event.data)
            case _:
                text = "an event of an unknown type wasn't read"
                self.log.main.note("content", "record-dropped", text, event.data)

    def _add_trace(self, part: Fields) -> None:
        stages, time = part.one("trace"), take_time(part, "eventTime")
        for name in stages.data:
            if stages.data[name] is not None:
                stage = stages.one(name)
                self._invocation(part, _invocation_id(stage.data)).add(name, stage, time)

    def _invocation(self, part: Fields, id: str | None) -> Invocation:
        chain = [caller.take("agentAliasArn", str) for caller in part.each("callerChain")]
        if len(chain) > 1:
            return self._collaborator(chain, id)
        session = part.take("sessionId", str)
        if session not in self._sessions:
            self._sessions[session] = self._new_thread() if self._sessions else self.log.main
            self._sessions[session].describe(session_id=session, agent=part.take("agentId", str))
        thread, known = self._sessions[session], self.current.id
        if thread is not self.current.thread or (id and known and id != known):
            self.current.finish()
            self.current, self.log.main = Invocation(thread), thread
        self.current.id = self.current.id or id
        return self.current

    def _new_thread(self) -> Thread:
        self.log.threads.append(Thread(self.log.context))
        return self.log.threads[-1]

    def _collaborator(self, chain: list[str | None], id: str | None) -> Invocation:
        if (key := (*chain, id)) not in self.collaborators:
            thread = self.log.sub_agent(key)
            callers = [each for at, each in self.collaborators.items() if at[:-1] == key[:-2]]
            caller = callers[-1] if callers else self.current
            if call := caller.delegated.get(chain[-1]):
                thread.describe(agent=call.name, parent_call_id=call.id)
            self.collaborators[key] = Invocation(thread)
        return self.collaborators[key]

    def _add_chunk(self, chunk: Fields) -> None:
        self.current.chunks.append(_bytes(chunk))
        for cited in chunk.child("attribution").each("citations"):
            span = cited.child("generatedResponsePart").child("textResponsePart").child("span")
            start, end = span.take("start", int), span.take("end", int)
            for reference in cited.each("retrievedReferences"):
                text = reference.child("content").take("text", str)
                url = _address(reference.take("location", dict) or {})
                self.current.citations.append(Citation(url, text=text, start=start, end=end))


def _invocation_id(stage: dict[str, Any]) -> str | None:
    for step in (stage, *stage.values()):
        if type(step) is dict and type(id := step.get("traceId")) is str:
            return id[:_UUID_LENGTH]
    return None


def _address(location: dict[str, Any]) -> str | None:
    for place in location.values():
        match place:
            case {"uri": str(address)} | {"url": str(address)}:
                return address
    return None


def _read_file(file: Fields) -> Media:
    media_type, name = file.take("type", str), file.take("name", str)
    return Media(media_kind(media_type), media_type=media_type, filename=name, data=_bytes(file))


def _bytes(holder: Fields) -> bytes:
    """JSON has them in base64, or as their `repr` if it was saved with `default=str`."""
    text = holder.take("bytes", str) or ""
    try:
        if _REPR.fullmatch(text):
            return bytes(ast.literal_eval(text))
        return base64.b64decode(text, validate=True)
    except (ValueError, SyntaxError, TypeError):
        holder.fail("expected base64, or bytes", "bytes")
