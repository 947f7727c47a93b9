"""What model messages and UI messages share: signatures, arguments and JSON results."""

from typing import Any

from dragoman import Message, Part, Reasoning, Signature, Text, ToolCall, WriteContext
from dragoman.toolkit import Fields, from_text, to_text

Block = dict[str, Any]

# The key under which a message's first result, or first step, keeps the message's own fields.
ENCLOSING = "enclosing_message"

# The keys under which the providers' packages keep a signature.
_SIGNATURE_KEYS = ("signature", "redactedData", "reasoningEncryptedContent", "thoughtSignature")
_ISSUERS = {"azure": "openai", "vertex": "google", "googleVertex": "google"}


def restore(node: Message | Part, out: Block, context: WriteContext) -> Block:
    """Neither kind of message has the other's fields, which are then reported as lost."""
    if is_own(node, context):
        return context.restore(node, out)
    context.take(node)
    return out


def is_own(node: Message | Part, context: WriteContext) -> bool:
    return ("ui" in context.hints(node)) == (context.shape in ("ui", "stream"))


def read_signature(part: Fields, key: str, hints: dict[str, Any]) -> Signature | None:
    options = part.data.get(key)
    for provider, own in options.items() if type(options) is dict else ():
        for name in _SIGNATURE_KEYS if type(own) is dict and type(provider) is str else ():
            if own.get(name) and type(own[name]) is str:
                hints["signed"] = [provider, name]
                value = part.child(key).child(provider).need(name, str)
                return Signature(_ISSUERS.get(provider) or provider, value=value)
    return None


def read_words(part: Fields, signature: Signature | None, hints: dict[str, Any]) -> Part:
    """A part of the type `text` or `reasoning`."""
    text, extras = part.need("text", str), part.extras(**hints)
    if part.data["type"] == "text":
        return Text(text, signature=signature, extras=extras)
    key = hints.get("signed", [None])[-1]
    redacted = key == "redactedData" or (key == "reasoningEncryptedContent" and not text)
    return Reasoning(text, redacted=redacted, signature=signature, extras=extras)


def sign(block: Block, key: str, part: Part, context: WriteContext) -> Block:
    if part.signature is None:
        return block
    provider = part.signature.issuer
    if place := context.hints(part).get("signed"):
        provider, name = place
    elif provider == "google":
        name = "thoughtSignature"
    elif not isinstance(part, Reasoning):
        return block
    elif provider in ("openai", "xai"):
        name = "reasoningEncryptedContent"
    else:
        name = "redactedData" if part.redacted else "signature"
    block[key] = {provider: {name: context.signature(part)}}
    return block


def read_call(
    part: Fields, name: str, key: str, signed_under: str, hints: dict[str, Any]
) -> ToolCall:
    """The call whose arguments are under `key`: an object, or whatever the model made."""
    id, signature = part.need("toolCallId", str) or None, read_signature(part, signed_under, hints)
    value = part.take(key, object)
    part.absent(**{key: {}})
    if key != "input":
        hints["key"] = key
    if value is None or type(value) is dict:
        extras = part.extras(**hints)
        return ToolCall(name, id=id, arguments=value, signature=signature, extras=extras)
    extras = part.extras(input="text" if type(value) is str else "parsed", **hints)
    return ToolCall.from_json(name, to_text(value), id=id, signature=signature, extras=extras)


def write_input(call: ToolCall, block: Block, context: WriteContext) -> None:
    hints = context.hints(call)
    if not is_own(call, context) or (context.shape != "ui" and not context.checking):
        block["input"] = context.arguments(call)
    elif "input" in hints:
        text = context.arguments_text(call)
        block[hints.get("key", "input")] = text if hints["input"] == "text" else from_text(text)
    else:
        block[hints.get("key", "input")] = context.arguments(call)


def read_value(value: Any, hints: dict[str, Any]) -> list[Part]:
    """A result, which may be any JSON data."""
    hints["parsed"] = type(value) is not str
    return [Text(to_text(value))] if value != "" else []


def write_value(result: Message, context: WriteContext) -> Any:
    text = context.text(result)
    return from_text(text, text) if "parsed" in context.hints(result) else text
