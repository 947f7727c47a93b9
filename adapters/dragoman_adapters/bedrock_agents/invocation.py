"""Reads the steps of one invocation: a question, the calls that it took, and the answer."""

from datetime import datetime
from typing import Any

from dragoman import Citation, Part, Reasoning, ServerToolCall, ServerToolResult, Text, ToolCall
from dragoman.toolkit import Fields, first_value

from ..common.agent_logs import Reply, Thread, token_usage
from .calls import COLLABORATOR, KNOWLEDGE_BASE, OUTPUTS, read_action, read_call, read_output
from .prompts import read_prompt


class Invocation:
    """Adds its turns to `thread`. The answer waits for `finish`, as chunks may take its place."""

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.id: str | None = None
        self.chunks: list[bytes] = []
        self.citations: list[Citation] = []
        self.files: list[Part] = []
        self.delegated: dict[str | None, ServerToolCall] = {}  # By the collaborator's ARN.
        self._time: datetime | None = None
        self._reply: Reply | None = None
        self._answer: str | None = None
        self._rewritten: str | None = None  # The answer after post-processing.
        self._is_asked = self._has_ended = False
        self._calls = 0
        self._open: list[tuple[tuple[str, Any], ServerToolCall]] = []
        self._tokens: list[tuple[int, int]] = []  # Those that no reply has counted yet.
        self._unread: list[Any] = []

    def add(self, name: str, stage: Fields, time: datetime | None) -> None:
        self._time = time
        if name == "failureTrace":
            return self.fail(stage.data)
        if (given := stage.child("modelInvocationInput")).data:
            self.thread.model = given.take("foundationModel", str) or self.thread.model
            if given.take("type", str) == "ORCHESTRATION" and not self._is_asked:
                self._is_asked = read_prompt(given.take("text", str) or "", self.thread, time)
        elif (given := stage.child("modelInvocationOutput")).data:
            usage = given.child("metadata").child("usage")
            if usage.data:
                counts = usage.take("inputTokens", int), usage.take("outputTokens", int)
                self._tokens.append((counts[0] or 0, counts[1] or 0))
            if name == "postProcessingTrace":
                self._rewritten = given.child("parsedResponse").take("text", str)
        elif text := stage.child("rationale").take("text", str):
            self._open_reply().parts.append(Reasoning(text))
        elif (given := stage.child("invocationInput")).data:
            self._add_call(given, is_routed=name == "routingClassifierTrace")
        elif (given := stage.child("observation")).data:
            self._observe(given)
        else:
            self._unread.append({name: stage.data})

    def return_control(self, event: Fields) -> None:
        """The calls that the application is to run, unless the trace has shown them."""
        if self._has_ended:
            return
        self._has_ended = True
        for entry in event.each("invocationInputs"):
            key = "apiInvocationInput" if "apiInvocationInput" in entry.data else None
            name, arguments = read_action(entry.one(key or "functionInvocationInput"))
            id = self._call_id(event.take("invocationId", str))
            self._open_reply().parts.append(ToolCall(name, id=id, arguments=arguments))

    def fail(self, error: Any) -> None:
        self._has_ended = True
        self.thread.note("problem", "stream-error", "the agent's run ended in an error", error)

    def finish(self) -> None:
        shown = b"".join(self.chunks).decode(errors="replace") or self._rewritten
        if shown and self._answer and shown.strip() != self._answer.strip():
            text = (
                "the agent's answer was rewritten before the person saw it; the rewriting is kept"
            )
            self.thread.note("content", "copy-dropped", text, self._answer)
        if answer := shown or self._answer:
            self._open_reply().parts += [Text(answer, citations=self.citations), *self.files]
        elif not self._has_ended:
            self.thread.note("problem", "stream-cut-off", "the events end before the answer")
        if self._unread and self.thread.last_reply:
            self.thread.last_reply.aside["traces"] = self._unread

    def _open_reply(self) -> Reply:
        reply = self._reply = self._reply or self.thread.reply(None, self._time)
        if self._tokens:
            if usage := reply.usage:
                self._tokens.append((usage.input_tokens or 0, usage.output_tokens or 0))
            asked, answered = map(sum, zip(*self._tokens, strict=True))
            reply.usage, self._tokens = token_usage(asked, answered), []
        return reply

    def _call_id(self, step: str | None) -> str:
        self._calls += 1
        return f"{(step or 'call')[:8]}-{self._calls}"

    def _add_call(self, step: Fields, *, is_routed: bool) -> None:
        if (found := read_call(step)) is None:
            return self._skip(step)
        kind, name, arguments, given = found
        # A router, and an agent with only a knowledge base, pass the question on with no prompt.
        if not self._is_asked and (is_routed or kind == KNOWLEDGE_BASE) and "text" in arguments:
            self.thread.user(str(arguments["text"]), self._time)
            self._is_asked = True
        reply, id = self._open_reply(), self._call_id(step.take("traceId", str))
        if given.take("executionType", str) == "RETURN_CONTROL":
            self._has_ended = True
            return reply.parts.append(ToolCall(name, id=id, arguments=arguments))
        reply.parts.append(call := ServerToolCall(name, id=id, arguments=arguments))
        address = given.take("agentCollaboratorAliasArn", str)
        self._open.append(((kind, address), call))
        if kind == COLLABORATOR:
            self.delegated[address] = call

    def _observe(self, step: Fields) -> None:
        if step.data.get("finalResponse") is not None:
            self._answer = step.one("finalResponse").take("text", str)
            return
        if (kind := next((kind for kind in OUTPUTS if step.data.get(OUTPUTS[kind])), None)) is None:
            return self._skip(step)
        given = step.one(OUTPUTS[kind])
        output, key = read_output(kind, given), (kind, given.data.get("agentCollaboratorAliasArn"))
        index = next((at for at, each in enumerate(self._open) if each[0] == key), None)
        call = None if index is None else self._open.pop(index)[1]
        failed = bool(first_value(given.data, "executionError", "executionTimeout"))
        id, name = (call.id, call.name) if call else (None, None)
        result = ServerToolResult(output, tool_call_id=id, name=name, is_error=failed)
        self._open_reply().parts.append(result)
        if not self._open:
            self._reply = None
        if kind == KNOWLEDGE_BASE:
            passages = self.thread.metadata.setdefault("retrieved_contexts", [])
            passages += [text for text in dict.fromkeys(output) if text not in passages]

    def _skip(self, step: Fields) -> None:
        text = "a step of an unknown type wasn't read"
        self.thread.note("content", "record-dropped", text, step.data)
