"""The fields in which compatible vendors put reasoning, both ways. OpenAI itself has none."""

from typing import Any

from dragoman import Part, Reasoning, Signature, WriteContext
from dragoman.toolkit import Fields, extras_for

from ..common import issuer_of
from .calls import google_signature

REASONING_KEYS = ("reasoning_content", "reasoning")
_TEXT_KEYS = (*REASONING_KEYS, "thinking")

# OpenRouter's items: the key of the text, and that of the signature.
_DETAILS: dict[Any, tuple[str | None, str | None]] = {
    "reasoning.text": ("text", "signature"),
    "reasoning.summary": ("summary", None),
    "reasoning.encrypted": (None, "data"),
}


def read_reasoning(message: Fields, hints: dict[str, Any]) -> list[Part]:
    """A text that two fields spell is read once; `hints` learns which field only echoes it."""
    parts: list[Part] = [_read_detail(item) for item in message.each("reasoning_details")]
    for key in _TEXT_KEYS:
        if type(message.data.get(key)) is str and (text := message.take(key, str)):
            if text == _joined(parts):
                hints.setdefault("echoes", []).append(key)
            else:
                parts.append(Reasoning(text, extras=_hinted(message, key=key)))
    if signature := google_signature(message):
        parts.append(Reasoning(signature=signature, extras=_hinted(message, key="extra_content")))
    return parts


def _read_detail(item: Fields) -> Part:
    kind = item.data.get("type")
    if type(kind) is not str or kind not in _DETAILS:
        return item.unknown(key="reasoning_details")
    item.spelling("type", "index", "format")
    text, value = (key and item.take(key, str) for key in _DETAILS[kind])
    issuer = issuer_of(item.data.get("format"), "unknown")
    return Reasoning(
        text or "",
        redacted=kind == "reasoning.encrypted",
        signature=Signature(issuer, value=value) if value else None,
        extras=item.extras(key="reasoning_details", type=kind),
    )


def _hinted(message: Fields, **hints: Any) -> Any:
    return extras_for(message.context.format, hints=hints)


def _joined(parts: list[Part]) -> str:
    return "".join(part.text for part in parts if isinstance(part, Reasoning))


def write_reasoning(
    parts: list[Part], echoes: list[str], out: dict[str, Any], context: WriteContext
) -> None:
    for part in parts:
        key = context.hints(part).get("key") or context.options.get("reasoning", "")
        if not isinstance(part, Reasoning):
            out.setdefault(key, []).append(context.restore(part, getattr(part, "data", {})))
        elif key == "reasoning_details":
            out.setdefault(key, []).append(_write_detail(part, context))
        elif key == "extra_content":
            if signature := context.signature(part):
                context.take(part)
                out[key] = {"google": {"thought_signature": signature}}
                _report_text(part, context)
        elif key and part.text:
            context.take(part)
            out[key] = f"{out[key]}\n{part.text}" if key in out else part.text
    for key in echoes:
        later = _TEXT_KEYS[_TEXT_KEYS.index(key) :]
        earlier = [part for part in parts if context.hints(part).get("key") not in later]
        if text := _joined(earlier):
            out[key] = text


def _write_detail(part: Reasoning, context: WriteContext) -> dict[str, Any]:
    text_key, signature_key = _DETAILS[context.hints(part)["type"]]
    item = {text_key: part.text} if text_key and part.text else {}
    if not text_key:
        _report_text(part, context)
    if signature_key and (signature := context.signature(part)):
        item[signature_key] = signature
    return context.restore(part, item)


def _report_text(part: Reasoning, context: WriteContext) -> None:
    if part.text:
        message = "the field that this reasoning came from holds only its signature"
        context.note("content", "reasoning-dropped", message, part.text, at=part)
