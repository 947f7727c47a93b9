"""Where Strands' blocks depart from Converse's: signatures, summaries, and the sources of media."""

from typing import Any

import attrs

from dragoman import Media, Part, Reasoning, Signature, Text, ToolCall, ToolMessage, WriteContext
from dragoman.toolkit import Fields

from .. import bedrock

Block = dict[str, Any]

# Strands tags a signature with its issuer. Older saves don't, and nothing in them tells it.
UNTAGGED = "strands"


def read_block(block: Fields) -> Part:
    data = block.data
    if data.get("reasoningContent") is not None:
        return bedrock.read_block(block, _issuer(block.child("reasoningContent")))
    if type(call := data.get("toolUse")) is dict and call.get("reasoningSignature"):
        value = block.child("toolUse").need("reasoningSignature", str)
        return attrs.evolve(bedrock.read_block(block), signature=Signature("google", value=value))
    if type(summary := data.get("summary")) is dict and summary.get("text"):
        return _read_summary(block)
    return bedrock.read_block(block)


def _issuer(content: Fields) -> str:
    is_signed = content.child("reasoningText").data.get("signature") or (
        content.data.get("redactedContent") and content.data.get("reasoningText") is None
    )
    if not is_signed or not content.data.get("providerData"):
        return UNTAGGED
    return content.child("providerData").need("provider", str)


def _read_summary(block: Fields) -> Part:
    """It stands in for earlier turns. The provider that wrote it may have signed it."""
    summary = block.child("summary")
    text, signature = summary.need("text", str), None
    if summary.data.get("signature") and summary.data.get("provider"):
        signature = Signature(summary.need("provider", str), value=summary.need("signature", str))
    return Text(text, signature=signature, extras=block.extras(summary=True))


def write_block(part: Part, context: WriteContext) -> Block | None:
    if isinstance(part, Reasoning):
        return _write_reasoning(part, context)
    if isinstance(part, Text) and context.hints(part).get("summary"):
        summary = {"text": part.text}
        if part.signature and (value := context.signature(part)):
            summary |= {"provider": part.signature.issuer, "signature": value}
        return context.restore(part, {"summary": summary})
    block = bedrock.write_block(part, context)
    if block is None:
        return None
    if isinstance(part, ToolCall) and part.signature and part.signature.issuer == "google":
        block["toolUse"]["reasoningSignature"] = context.signature(part)
    elif isinstance(part, Media) and not (context.checking and context.hints(part)):
        _respell_source(block, context)
    return block


def _write_reasoning(reasoning: Reasoning, context: WriteContext) -> Block | None:
    if reasoning.signature is None:
        if not (reasoning.text or context.hints(reasoning)):
            return None
        unsigned = {"reasoningText": {"text": reasoning.text}}
        return context.restore(reasoning, {"reasoningContent": unsigned})
    block = bedrock.write_block(reasoning, context) or {}
    content = block["reasoningContent"]
    if "redactedContent" in content and not context.checking:
        content["redactedContent"] = _tagged(content["redactedContent"], context)
    if reasoning.signature.issuer != UNTAGGED:
        # The tag is what keeps Strands from sending the signature to another maker's model.
        kept = content.get("providerData") or {"modelId": "", "data": {}}
        content["providerData"] = {"provider": reasoning.signature.issuer, **kept}
    return block


def write_result(message: ToolMessage, context: WriteContext) -> Block:
    block = bedrock.write_result(message, context)
    if not (context.checking and context.hints(message).get("no_status")):
        block["toolResult"].setdefault("status", "success")
    if not (context.checking and context.format in message.extras):
        for item in block["toolResult"].get("content") or ():
            _respell_source(item, context)
    return block


def _respell_source(block: Block, context: WriteContext) -> None:
    for kind in ("image", "document", "video", "audio"):
        media = block.get(kind)
        source = media.get("source") if type(media) is dict else None
        if type(source) is not dict:
            continue
        if type(source.get("s3Location")) is dict:
            source["location"] = {"type": "s3", **source.pop("s3Location")}
        elif "bytes" in source:
            source["bytes"] = _tagged(source["bytes"], context)


def _tagged(data: Any, context: WriteContext) -> Any:
    """Bytes as Strands saves them, and as its `decode_bytes_values` loads them."""
    if context.objects or type(data) is not str:
        return data
    return {"__bytes_encoded__": True, "data": data}
