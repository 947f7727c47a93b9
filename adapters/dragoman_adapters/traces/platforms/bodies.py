"""Reads a step's input and output as messages, each by the adapter of its own format."""

from typing import Any

from dragoman import AIMessage, Conversation, DragomanError, HumanMessage, ReadContext
from dragoman.toolkit import first_value, to_text

from .values import structure

# A model's structured answer has keys of its own, and must not be read as a conversation.
_SURE_KEYS = frozenset({"role", "choices", "candidates", "generations"})
_REPLY_KEYS = _SURE_KEYS | {"content", "parts", "output", "message", "messages", "type", "lc"}
_REPLY_KEYS |= {"response", "responseMessages", "steps"}
_RESULT_KEYS = frozenset({"finishReason", "usage", "files", "providerMetadata"})  # The AI SDK's.
_QUESTIONS = ("question", "query", "input", "prompt", "message", "user_input")
_ANSWERS = ("answer", "final_answer", "output", "response", "result", "text")


def read_request(given: Any, context: ReadContext) -> Conversation | None:
    """A model's request, or None if it is in no known format."""
    data = structure(given)
    if type(data) is str:
        return Conversation([HumanMessage(data)]) if data else None
    return _read(_as_request(data), context)


def read_reply(returned: Any, context: ReadContext) -> Conversation | None:
    """A model's reply. Data that isn't meant as messages is its structured answer."""
    if (data := _as_reply(structure(returned))) in (None, "", [], {}):
        return None
    if found := _reply(data, context):
        return found
    keys = _keys(data)
    if keys & _SURE_KEYS and keys & {"content", "parts", "usage", "model", "llm_output"}:
        return None  # A provider's reply that its adapter refuses.
    return Conversation([AIMessage(data if type(data) is str else to_text(returned))])


def read_question(given: Any, context: ReadContext) -> Conversation | None:
    """What a function was asked: messages, or the argument that is the user's text."""
    match data := structure(given):
        case {"args": list(positional), "kwargs": dict(keywords)}:
            data = positional[0] if len(positional) == 1 else keywords or positional
    return read_request(data, context) or read_request(_main(data, _QUESTIONS), context)


def read_answer(returned: Any, context: ReadContext) -> Conversation | None:
    """What a function returned: messages, or the value that is its answer."""
    data = _as_reply(structure(returned))
    return _reply(data, context) or read_reply(_main(data, _ANSWERS) or returned, context)


def _main(data: Any, keys: tuple[str, ...]) -> Any:
    if type(data) is not dict:
        return None
    values = [value for value in data.values() if value is not None]
    return values[0] if len(values) == 1 else first_value(data, *keys)


def _as_request(data: Any) -> Any:
    """Takes off what frameworks put around one request."""
    match data:
        case [list(messages)]:  # LangChain's batch of one.
            return messages
        case {"messages": [list(messages)]}:
            return {**data, "messages": messages}
        case dict() if data.get("messages") is None:
            keys = ("prompt", "prompts", "user_prompt")
            prompt = first_value(data, *keys)
            system = first_value(data, "system", "system_prompt")
            match prompt:
                case str(text) | [str(text)]:
                    prompt = [{"role": "user", "content": text}]
            if type(prompt) is list:
                opening = [{"role": "system", "content": system}] if system else []
                rest = {
                    k: v for k, v in data.items() if k not in (*keys, "system", "system_prompt")
                }
                return {**rest, "messages": opening + prompt}
    return data


def _as_reply(data: Any) -> Any:
    """Puts back the envelope that an instrumentation took off a reply."""
    match data:
        case [{"message": dict(), "index": int()}, *_]:
            return {"choices": data}
        case [{"toolCallId": str(), "toolName": str()}, *_] if all(type(c) is dict for c in data):
            return {"role": "assistant", "content": [{**c, "type": "tool-call"} for c in data]}
        case {"content": [{"type": str()}, *_]} if data.get("role") is None:
            return data if data.get("type") else {**data, "role": "assistant"}
        case {"generations": [[{"text": str(text)} as only]]} if only.get("message") is None:
            return text
    return data


def _reply(data: Any, context: ReadContext) -> Conversation | None:
    keys = _keys(data)
    found = _read(data, context) if keys & _REPLY_KEYS else None
    is_history = type(data) is list or "messages" in keys
    turns = found.messages[: None if is_history else 1] if found else ()
    if any(isinstance(message, AIMessage) for message in turns):
        return found
    if type(data) is dict and keys & _RESULT_KEYS:
        key = "text" if data.get("text") else "object"
        if data.get(key) is not None:
            rest = {name: value for name, value in data.items() if name != key}
            return Conversation([AIMessage(to_text(data[key]))], metadata=rest)
    return None


def _keys(data: Any) -> set[str]:
    first = data[0] if type(data) is list and data else data
    return {key for key in first if first[key] is not None} if type(first) is dict else set()


def _read(data: Any, context: ReadContext) -> Conversation | None:
    if type(data) not in (dict, list) or not data:
        return None
    try:
        found = context.read(data)
    except DragomanError:
        return None
    return found[0] if len(found) == 1 and found[0].messages else None
