"""The events of V1, the Software Agent SDK."""

from typing import Any

from dragoman import Part, Reasoning, Signature, Text, Tool, ToolCall, ToolMessage
from dragoman.toolkit import Fields, dig, media_from_url, to_text, tool_call

from ..common import issuer_of
from ..common.agent_logs import (
    RecordTypes,
    Reply,
    Thread,
    kept,
    take_thinking,
    take_time,
    token_usage,
)
from ..openai_chat import read_tool

_ENVELOPE = ("id", "kind", "source", "parent_id")


class V1:
    """Knows each action's call, since a result may name only the action."""

    def __init__(self) -> None:
        self._calls: dict[str | None, ToolCall] = {}
        self._acp_calls: set[str] = set()
        self.types: RecordTypes = {
            "SystemPromptEvent": _system_prompt,
            "MessageEvent": _message,
            "ActionEvent": self._action,
            "ACPToolCallEvent": self._acp_call,
            "ConversationErrorEvent": _error,
            "ConversationStateUpdateEvent": _state_update,
            **dict.fromkeys(["ObservationEvent", "UserRejectObservation"], self._result),
            "AgentErrorEvent": self._result,
            **dict.fromkeys(["Condensation", "CondensationSummaryEvent"], _summary),
            **dict.fromkeys(
                "CondensationRequest PauseEvent InterruptEvent TokenEvent StreamingDeltaEvent "
                "LLMCompletionLogEvent HookExecutionEvent SecurityAnalysisEvent".split()
            ),
        }

    def _action(self, event: Fields, thread: Thread) -> None:
        """`tool_call` has the arguments as the model wrote them, and `action` as parsed."""
        id, sent = event.take("id", str), event.child("tool_call")
        event.ignore(*_ENVELOPE, "summary", "security_risk")
        sent.ignore("id", "name", "origin")
        parsed = {k: v for k, v in (event.take("action", dict) or {}).items() if k != "kind"}
        name, call_id = event.need("tool_name", str), event.take("tool_call_id", str) or id
        call = self._calls[id] = tool_call(name, call_id, sent.take("arguments", object) or parsed)
        _reply(event, thread, [*_reasoning(event, thread), *_content(event, "thought"), call])

    def _result(self, event: Fields, thread: Thread) -> None:
        event.ignore(*_ENVELOPE)
        call, time = self._calls.get(event.take("action_id", str) or ""), take_time(event)
        refusal = event.take("rejection_reason", str) or event.take("error", str)
        seen = event.child("observation")
        seen.ignore("kind", "command")
        failed = seen.take("is_error", bool) or event.data["kind"] != "ObservationEvent"
        # Before `content`, each tool had keys of its own.
        parts = _content(seen, "content" if "content" in seen.data else "output")
        if not parts and "content" not in seen.data and (rest := seen.rest()):
            parts = [Text(to_text(rest))]
        injected = _content(event, "extended_content")
        thread.add(
            ToolMessage(
                [Text(refusal)] if refusal else parts + injected,
                tool_call_id=event.take("tool_call_id", str) or (call.id if call else None),
                name=event.take("tool_name", str) or (call.name if call else None),
                is_error=failed,
                time=time,
                extras=kept(event),
            )
        )

    def _acp_call(self, event: Fields, thread: Thread) -> None:
        """Another agent's call. It comes again whenever its status changes."""
        id, time = event.need("tool_call_id", str), take_time(event)
        name = event.take("tool_kind", str) or event.need("title", str)
        if id not in self._acp_calls:
            self._acp_calls.add(id)
            thread.add_parts([tool_call(name, id, event.take("raw_input", object))], time)
        if (status := event.take("status", str)) in ("completed", "failed"):
            text = to_text(event.take("raw_output", object) or event.take("content", object) or "")
            thread.add(ToolMessage(text, tool_call_id=id, is_error=status == "failed", time=time))


def _content(owner: Fields, key: str) -> list[Part]:
    if type(content := owner.data.get(key)) is str:
        return [Text(content)] if owner.take(key, str) else []
    parts: list[Part] = []
    for block in [owner.one(key)] if type(content) is dict else owner.each(key):
        block.ignore("cache_prompt", "enable_truncation")
        kind = block.take("type", str)
        if kind == "image":
            parts += [
                media_from_url(to_text(url), "image") for url in block.need("image_urls", list)
            ]
        elif kind in ("text", None):
            parts.append(Text(block.need("text", str), extras=kept(block)))
        else:
            parts.append(block.unknown())
    return parts


def _reasoning(owner: Fields, thread: Thread) -> list[Part]:
    parts, item = take_thinking(owner, thread.model), owner.child("responses_reasoning_item")
    texts = item.take("summary", list) or item.take("content", list) or []
    value = item.take("encrypted_content", str)
    signature = Signature(issuer_of(thread.model, "openai"), value=value) if value else None
    if texts or signature:
        return [Reasoning("\n\n".join(map(to_text, texts)), signature=signature)]
    return parts


def _reply(event: Fields, thread: Thread, parts: list[Part]) -> None:
    reply = thread.reply(event.take("llm_response_id", str), take_time(event))
    reply.parts += parts
    reply.keep(event)


def _system_prompt(event: Fields, thread: Thread) -> None:
    event.ignore(*_ENVELOPE)
    parts = _content(event, "system_prompt") + _content(event, "dynamic_context")
    thread.tools = [tool for each in event.each("tools") if (tool := _tool(each))]
    thread.system(parts, take_time(event), event)


def _tool(tool: Fields) -> Tool | None:
    """The SDK's own tools are logged without a schema."""
    if "function" in tool.data:
        return read_tool(tool)
    name = dig(tool.data, "mcp_tool", "name") or tool.data.get("name") or tool.data.get("title")
    schema = tool.child("mcp_tool").take("inputSchema", dict)
    if type(name) is not str or not name:
        return None
    return Tool(name, description=tool.take("description", str), parameters=schema)


def _message(event: Fields, thread: Thread) -> None:
    event.ignore(*_ENVELOPE)
    message = event.child("llm_message")
    role, parts = message.need("role", str), _content(message, "content")
    parts, injected = _reasoning(message, thread) + parts, _content(event, "extended_content")
    if role == "assistant":
        return _reply(event, thread, parts + injected)
    is_typed = role == "user" and event.data.get("source") in ("user", None)
    (thread.user if is_typed else thread.system)(parts, time := take_time(event), event)
    thread.system(injected, time)


def _summary(event: Fields, thread: Thread) -> None:
    event.ignore(*_ENVELOPE, "forgotten_event_ids", "summary_offset", "llm_response_id")
    thread.system(event.take("summary", str) or "", take_time(event), event)


def _error(event: Fields, thread: Thread) -> None:
    thread.note("problem", "stream-error", "the run ended in an error", event.data.get("detail"))


def _state_update(event: Fields, thread: Thread) -> None:
    key, value = event.data.get("key"), event.data.get("value")
    apply_state(value if key == "full_state" else {str(key): value}, thread)


def apply_state(state: Any, thread: Thread) -> None:
    """Take the metadata and usage from a conversation's state. The rest may hold credentials."""
    thread.describe(session_id=dig(state, "id"), cwd=dig(state, "workspace", "working_dir"))
    if type(by_use := dig(state, "stats", "usage_to_metrics")) is not dict:
        return
    uses = [Fields(use, thread.context, "stats") for use in by_use.values()]
    if total := sum(use.take("accumulated_cost", float) or 0 for use in uses):
        thread.metadata["total_cost_usd"] = total
    if not any(use.data.get("token_usages") for use in uses):
        return
    replies = {turn.id: turn for turn in thread.turns if type(turn) is Reply}
    for use in uses:
        usages, costs = use.each("token_usages"), use.each("costs")
        for index, usage in enumerate(usages):
            if reply := replies.get(usage.take("response_id", str) or ""):
                reply.model = usage.take("model", str) or reply.model
                reply.usage = token_usage(
                    usage.take("prompt_tokens", int),
                    usage.take("completion_tokens", int),
                    cached=usage.take("cache_read_tokens", int),
                    cache_write=usage.take("cache_write_tokens", int),
                    reasoning=usage.take("reasoning_tokens", int),
                    # A cost names no response, so the two lists must line up.
                    cost=costs[index].take("cost", float) if len(costs) == len(usages) else None,
                )
