"""Text that Gemini cut into several parts, as it does at each chunk of a stream.

It reads as one part. Its hint `chunks` lists each original part's `length`, its `extras`, and
whether it was the `signed` one.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeGuard

import attrs

from dragoman import Part, Reasoning, Text
from dragoman.toolkit import extras_for, hints_of, leftovers_of

# A model puts white space between its sentences, so no stream is cut as in "Done.|Next".
_NEW_SENTENCE = re.compile(r"[.!?]\0(?:[A-Z][a-z']|[AI] )")


def stand_apart(before: Part, after: Part) -> bool:
    """Whether these are two texts of their own, and can't be chunks of one."""
    if not (isinstance(before, Text) and isinstance(after, Text)):
        return False
    return bool(_NEW_SENTENCE.match(f"{before.text[-1:]}\0{after.text[:2]}"))


def join_chunks(parts: Sequence[Part], format: str) -> Sequence[Part]:
    """A model's parts, with each run of text or of thoughts as one."""
    if not any(_is_text(a) and type(a) is type(b) for a, b in pairwise(parts)):
        return parts
    runs: list[list[Any]] = []
    is_signed = False
    for part in parts:
        if runs and not (is_signed and part.signature) and _continues(runs[-1], part, format):
            runs[-1].append(part)
        else:
            runs.append([part])
            is_signed = False
        is_signed = is_signed or bool(part.signature)
    return [run[0] if len(run) == 1 else _joined(run, format) for run in runs]


def _is_text(part: Part) -> TypeGuard[Text | Reasoning]:
    return isinstance(part, Text) or (isinstance(part, Reasoning) and not part.redacted)


def _continues(run: list[Part], part: Part, format: str) -> bool:
    first, last = run[0], run[-1]
    if not (_is_text(last) and _is_text(part) and type(last) is type(part)):
        return False
    if any(hints_of(text, format).get("spoken") for text in (last, part)):
        return False
    # Only the first chunk's keys are reported when lost, so the others may add none.
    shared = leftovers_of(first, format)
    own = leftovers_of(part, format).items()
    return not stand_apart(last, part) and all(v in (None, shared.get(k)) for k, v in own)


def _joined(run: list[Text | Reasoning], format: str) -> Part:
    chunks = [
        {"length": len(chunk.text), "extras": dict(chunk.extras), "signed": bool(chunk.signature)}
        for part in run
        for chunk in split_chunks(part, format)
    ]
    return attrs.evolve(
        run[0],
        text="".join([part.text for part in run]),
        signature=next((part.signature for part in run if part.signature), None),
        extras=extras_for(format, run[0].extras, hints={"chunks": chunks}),
    )


def split_chunks(part: Part, format: str) -> list[Any]:
    """The parts that this one was joined from. After an edit that moves the cuts, it stays one."""
    chunks = hints_of(part, format).get("chunks")
    if not (chunks and _is_text(part) and sum(c["length"] for c in chunks) == len(part.text)):
        return [part]
    if part.signature and not any(chunk["signed"] for chunk in chunks):
        return [part]
    parts, end = [], 0
    for chunk in chunks:
        start, end = end, end + chunk["length"]
        signature = part.signature if chunk["signed"] else None
        parts.append(type(part)(part.text[start:end], signature=signature, extras=chunk["extras"]))
    return parts
