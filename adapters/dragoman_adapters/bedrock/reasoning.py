"""`reasoningContent` blocks, both ways."""

from dragoman import Part, Reasoning, Signature, WriteContext
from dragoman.toolkit import Fields

from ..common.block_turns import Block, is_redacted
from .media import read_blob, write_blob


def read_reasoning(block: Fields, issuer: str) -> Part | None:
    content = block.child("reasoningContent")
    if content.data.get("reasoningText") is None:
        if content.data.get("redactedContent") is None:
            return None
        data, spelling = read_blob(content, "redactedContent")
        return Reasoning(
            signature=Signature(issuer, value=data),
            redacted=True,
            extras=block.extras(bytes=spelling),
        )
    thought = content.child("reasoningText")
    text, value = thought.take("text", str) or "", thought.take("signature", str)
    thought.absent(text="")
    extras = block.extras(unsigned_by=None if value else issuer)
    return Reasoning(
        text, signature=Signature(issuer, value=value) if value else None, extras=extras
    )


def takes_reasoning(reasoning: Reasoning, context: WriteContext) -> bool:
    """Some models don't sign their reasoning, and take it back so. Claude isn't one of them."""
    unsigned_by = context.hints(reasoning).get("unsigned_by", "anthropic")
    return bool(reasoning.signature) or unsigned_by != "anthropic"


def write_reasoning(reasoning: Reasoning, context: WriteContext) -> Block | None:
    hints = context.hints(reasoning)
    content: Block = {"reasoningText": {"text": reasoning.text}}
    if (signature := context.signature(reasoning)) is None:
        is_kept = context.checking and hints.get("unsigned_by")
        if not (is_kept or takes_reasoning(reasoning, context)):
            return None
    elif is_redacted(reasoning, context):
        content = {"redactedContent": write_blob(signature, hints.get("bytes"), context)}
    else:
        content["reasoningText"]["signature"] = signature
    return {"reasoningContent": content}
