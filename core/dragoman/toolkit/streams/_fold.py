"""Folds deltas into parts."""

from typing import Any

import attrs

from ..._model.events import Delta
from ..._model.json_text import from_text, to_text
from ..._model.parts import Citation, Reasoning, Refusal, ServerToolCall, Signature, Text, ToolCall

WORDED = (Text, Reasoning, Refusal)


class OpenPart:
    """A part in the making. Its pieces are joined once, which keeps a long stream linear."""

    __slots__ = ("citations", "part", "pieces", "signature")

    def __init__(self, part: Any) -> None:
        self.part = part
        self.pieces: list[str] = []
        self.citations: list[Citation] = []
        self.signature: Signature | None = part.signature

    def add(self, delta: Delta) -> None:
        self.pieces.append(delta.text)
        if delta.citations:
            self.citations += delta.citations
        if delta.signature:
            self.sign(delta.signature)

    def beyond(self, delta: Delta) -> Delta:
        """What a delta that `replaces` adds. If it rewrites the text, that starts afresh."""
        so_far = "".join(self.pieces)
        if delta.text.startswith(so_far):
            return attrs.evolve(delta, text=delta.text[len(so_far) :], replaces=False)
        self.pieces = []
        return delta

    def sign(self, piece: Signature) -> None:
        """A signature may come in pieces, or whole and more than once."""
        if self.signature is not None and not piece.value.startswith(self.signature.value):
            piece = attrs.evolve(piece, value=self.signature.value + piece.value)
        self.signature = piece

    def whole(self, text: str | None = None, closing: Any = None) -> Any:
        """The part, with `text` for its pieces, and whatever else its `closing` form has."""
        text = "".join(self.pieces) if text is None else text
        if not text.isascii():  # A server in JavaScript may cut an emoji into its two halves.
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        part = closing or self.part
        changes: dict[str, Any] = {"signature": (closing and closing.signature) or self.signature}
        if isinstance(part, WORDED):
            changes["text"] = text
        if isinstance(part, Text) and not (closing and closing.citations):
            changes["citations"] = (*self.part.citations, *self.citations)
        elif isinstance(part, ToolCall) and text and text != arguments_of(part):
            changes |= {"arguments": None, "raw_arguments": text}
        elif isinstance(part, ServerToolCall) and text and not (closing and closing.arguments):
            changes["arguments"] = from_text(text, text)
        return attrs.evolve(part, **changes)


def arguments_of(call: ToolCall) -> str:
    """As text. A call that has none gives an empty string."""
    return call.raw_arguments or (to_text(call.arguments) if call.arguments else "")
