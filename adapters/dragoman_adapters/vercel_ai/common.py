"""What model messages and UI messages share: signatures, arguments and JSON results."""

from typing import Any

from dragoman import Message, Part, Reasoning, Signature, Text, ToolCall, WriteContext
from dragoman.toolkit import Fields, from_text, to_text

Block = dict[str, Any]

# The key under which a message's first result, or first step, keeps the message's own fields.
ENCLOSING = "enclosing_message"

# Where each provider's package keeps a signature, and whose signature it is.
_SIGNATURES = {
    ("anthropic", "signature"): "anthropic",
    ("anthropic", "redactedData"): "anthropic",
    ("bedrock", "signature"): "anthropic",
    ("bedrock", "redactedData"): "anthropic",
    ("openai", "reasoningEncryptedContent"): "openai",
    ("azure", "reasoningEncryptedContent"): "openai",
    ("xai", "reasoningEncryptedContent"): "xai",
    ("google", "thoughtSignature"): "google",
    ("vertex", "thoughtSignature"): "google",
}


def restore(node: Message | Part, out: Block, context: WriteContext) -> Block:
    """Neither kind of message has the other's fields, which are then reported as lost."""
    if is_own(node, context):
        return context.restore(node, out)
    context.take(node)
    return out


def is_own(node: Message | Part, context: WriteContext) -> bool:
    return ("ui" in context.hints(node)) == (context.shape == "ui")


def read_signature(part: Fields, key: str, hints: dict[str, Any]) -> Signature | None:
    options = part.data.get(key)
    if type(options) is dict:
        for (provider, name), issuer in _SIGNATURES.items():
            if type(own := options.get(provider)) is dict and own.get(name):
                hints["signed"] = [provider, name]
                return Signature(issuer, value=part.child(key).child(provider).need(name, str))
    return None


def sign(block: Block, key: str, part: Part, context: WriteContext) -> Block:
    if part.signature is None:
        return block
    issuer, place = part.signature.issuer, context.hints(part).get("signed")
    if place is None and issuer == "google":
        place = issuer, "thoughtSignature"
    elif place is None and isinstance(part, Reasoning):
        if issuer == "anthropic":
            place = issuer, "signature" if part.text else "redactedData"
        elif issuer in ("openai", "xai"):
            place = issuer, "reasoningEncryptedContent"
    if place is not None:
        block[key] = {place[0]: {place[1]: context.signature(part)}}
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
