"""The fields in which compatible vendors put reasoning, both ways. OpenAI itself has none."""

from typing import Any

from dragoman import Message, Part, Reasoning, Signature, WriteContext
from dragoman.toolkit import Fields, extras_for

from .calls import google_signature
from .signatures import issuer_named

REASONING_KEYS = ("reasoning_content", "reasoning")
_TEXT_KEYS = (*REASONING_KEYS, "thinking")
_FRAGMENT_KEYS = frozenset({"type", "text", "signature", "index", "format", "id"})

# OpenRouter's items: the key of the text, and that of the signature.
_DETAILS: dict[Any, tuple[str | None, str | None]] = {
    "reasoning.text": ("text", "signature"),
    "reasoning.summary": ("summary", None),
    "reasoning.encrypted": (None, "data"),
}


def read_reasoning(message: Fields, hints: dict[str, Any]) -> list[Part]:
    """A text that two fields spell is read once; `hints` learns which field only echoes it."""
    parts: list[Part] = [_read_detail(run) for run in _runs(message.each("reasoning_details"))]
    for key in _TEXT_KEYS:
        if type(message.data.get(key)) is str and (text := message.take(key, str)):
            if text == _joined(parts):
                hints.setdefault("echoes", []).append(key)
            else:
                parts.append(Reasoning(text, extras=_hinted(message, key=key)))
    if signature := google_signature(message):
        parts.append(Reasoning(signature=signature, extras=_hinted(message, key="extra_content")))
    return parts


def _runs(items: list[Fields]) -> list[list[Fields]]:
    """Clients store a streamed block as the fragments that it came in. A signature ends one."""
    runs: list[list[Fields]] = []
    for item in items:
        if runs and _continues(runs[-1][-1].data, item.data):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _continues(before: dict[str, Any], item: dict[str, Any]) -> bool:
    return (
        before.get("type") == item.get("type") == "reasoning.text"
        and not before.get("signature")
        and all(before.get(key) == item.get(key) for key in ("index", "format", "id"))
        and item.keys() <= _FRAGMENT_KEYS >= before.keys()
    )


def _read_detail(run: list[Fields]) -> Part:
    item = run[-1]
    kind = item.data.get("type")
    if type(kind) is not str or kind not in _DETAILS:
        return item.unknown(key="reasoning_details")
    item.spelling("type", "index", "format")
    text, value = (key and item.take(key, str) for key in _DETAILS[kind])
    issuer = issuer_named(item.data.get("format"))
    texts = [each.take("text", str) or "" for each in run[:-1]]
    # Each earlier fragment as it was spelt, with its length in the place of its text.
    earlier = [
        {**each.data, "text": len(text)} if text else each.data
        for each, text in zip(run, texts, strict=False)
    ]
    cuts = earlier and {"earlier": earlier, "last": len(text or "")}
    return Reasoning(
        "".join(texts) + (text or ""),
        redacted=kind == "reasoning.encrypted",
        signature=Signature(issuer, value=value) if value else None,
        extras=item.extras(key="reasoning_details", type=kind, fragments=cuts or None),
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
            out.setdefault(key, []).extend(_write_detail(part, context))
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


def fill_reasoning_content(turn: Message, out: dict[str, Any], context: WriteContext) -> None:
    """With thinking on, DeepSeek and Kimi want it beside calls. Kimi refuses an empty one."""
    if not out.get("reasoning_content"):
        out["reasoning_content"] = text = _joined(list(turn.parts)) or " "
        given = "its reasoning" if text.strip() else "a space"
        message = f"a turn with calls needs reasoning_content, and got {given}"
        context.note("change", "field-illegal", message, at=turn)


def _write_detail(part: Reasoning, context: WriteContext) -> list[dict[str, Any]]:
    text_key, signature_key = _DETAILS[context.hints(part)["type"]]
    earlier, text = _fragments(part, context)
    item = {text_key: text} if text_key and text else {}
    if not text_key:
        _report_text(part, context)
    if signature_key and (signature := context.signature(part)):
        item[signature_key] = signature
    return [*earlier, context.restore(part, item)]


def _fragments(part: Reasoning, context: WriteContext) -> tuple[list[dict[str, Any]], str]:
    """The fragments before a block's last, unless it was edited, and the last one's text."""
    cuts = context.hints(part).get("fragments") if context.checking else None
    if not cuts or sum(item.get("text") or 0 for item in cuts["earlier"]) + cuts["last"] != len(
        part.text
    ):
        return [], part.text
    items, start = [], 0
    for item in cuts["earlier"]:
        end = start + (item.get("text") or 0)
        items.append({**item, "text": part.text[start:end]} if end > start else item)
        start = end
    return items, part.text[start:]


def _report_text(part: Reasoning, context: WriteContext) -> None:
    if part.text:
        message = "the field that this reasoning came from holds only its signature"
        context.note("content", "reasoning-dropped", message, part.text, at=part)
