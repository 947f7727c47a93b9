"""Reasoning items, both ways.

An item's `summary` and `content` are lists of texts, and become one text. Their lengths are kept,
to cut it there again.
"""

import re
from collections.abc import Mapping
from typing import Any

from dragoman import Reasoning, Signature, WriteContext
from dragoman.toolkit import Fields

from ..common import issuer_of

_LISTS = {"summary": "summary_text", "content": "reasoning_text"}
GAP = "\n\n"
# How a reply carries another issuer's signature, so that it comes back as what it was.
_LABELLED = re.compile(r"dragoman:(signed|redacted):([^:]+):(.+)", re.DOTALL).fullmatch


def read_reasoning(item: Fields, issuer: str) -> Reasoning:
    item.absent(summary=[])
    texts: list[str] = []
    cuts: dict[str, list[int]] = {}
    for key, kind in _LISTS.items():
        leftovers = []
        for chunk in item.each(key):
            texts.append(chunk.need("text", str))
            cuts.setdefault(key, []).append(len(texts[-1]))
            leftovers.append(chunk.rest())
        if any(left != {"type": kind} for left in leftovers):
            item.leave(key, leftovers)
    # The Agents SDK keeps any vendor's reasoning in these items, and names the model beside it.
    if type(origin := item.data.get("provider_data")) is dict and origin.get("model"):
        issuer = issuer_of(origin["model"], "unknown")
    value = item.take("encrypted_content", str)
    redacted = bool(value) and not any(texts)
    if labelled := _LABELLED(value or ""):
        redacted, issuer, value = labelled[1] == "redacted", labelled[2], labelled[3]
    return Reasoning(
        GAP.join(texts),
        signature=Signature(issuer, value=value) if value else None,
        redacted=redacted,
        extras=item.extras(type="reasoning", cuts=cuts or None, labelled=bool(labelled)),
    )


def takes_reasoning(part: Reasoning, context: WriteContext) -> bool:
    """The service takes back only the reasoning that it gave out."""
    return part.signature is not None or context.hints(part).get("type") == "reasoning"


def write_reasoning(part: Reasoning, context: WriteContext) -> dict[str, Any] | None:
    return reasoning_item(part, context) if takes_reasoning(part, context) else None


def reasoning_item(part: Reasoning, context: WriteContext, label: bool = False) -> dict[str, Any]:
    item: dict[str, Any] = {"type": "reasoning", "summary": []}
    if part.signature and (signature := context.signature(part)):
        if label or context.hints(part).get("labelled"):
            kind = "redacted" if part.redacted else "signed"
            signature = f"dragoman:{kind}:{part.signature.issuer}:{signature}"
        item["encrypted_content"] = signature
    context.restore(part, item)
    start = 0
    for key, lengths in _cuts(part.text, context.hints(part).get("cuts") or {}).items():
        leftovers = item.get(key) or []
        item[key] = []
        for index, length in enumerate(lengths):
            left = leftovers[index] if index < len(leftovers) else {"type": _LISTS[key]}
            item[key].append({**left, "text": part.text[start : start + length]})
            start += length + len(GAP)
    return item


def _cuts(text: str, cuts: Mapping[str, list[int]]) -> Mapping[str, list[int]]:
    """The old cuts if they still fit the text, and else one piece."""
    cuts = {key: cuts[key] for key in _LISTS if key in cuts}
    end = 0
    for length in [length for lengths in cuts.values() for length in lengths]:
        if end and text[end - len(GAP) : end] != GAP:
            break
        end += length + len(GAP)
    else:
        if max(end - len(GAP), 0) == len(text):
            return cuts
    first = next(iter(cuts), "summary")
    return {key: [] for key in cuts} | {first: [len(text)] if text else []}
