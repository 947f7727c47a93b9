"""Where Strands' blocks depart from Converse's: signatures, summaries, and the sources of media."""

from typing import Any

import attrs

from dragoman import Media, Part, Reasoning, Signature, Text, ToolCall, ToolMessage, WriteContext
from dragoman.toolkit import Custom, Fields, extras_for

from .. import bedrock

Block = dict[str, Any]

# Strands tags a signature with its issuer. Older saves don't, and nothing in them tells it.
UNTAGGED = "strands"


def _read_block(block: Fields, issuer: str) -> Part | None:
    """None for a block that is spelt as in Converse."""
    data = block.data
    if data.get("reasoningContent") is not None:
        return bedrock.read_block(block, _issuer(block.child("reasoningContent")))
    if type(call := data.get("toolUse")) is dict and call.get("reasoningSignature"):
        value = block.child("toolUse").need("reasoningSignature", str)
        return attrs.evolve(bedrock.read_block(block), signature=Signature("google", value=value))
    if type(summary := data.get("summary")) is dict and summary.get("text"):
        return _read_summary(block)
    return None


def _read_user_block(block: Fields, issuer: str) -> Part | ToolMessage | None:
    if not bedrock.is_result(block.data):
        return _read_block(block, issuer)
    if type(given := block.data["toolResult"]) is not dict or "status" in given:
        return None
    result = bedrock.read_result(block)
    extras = extras_for(block.context.format, result.extras, hints={"no_status": True})
    return attrs.evolve(result, extras=extras)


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


def _write_summary(text: Text, context: WriteContext) -> Block | None:
    if not context.hints(text).get("summary"):
        return None
    summary = {"text": text.text}
    if text.signature and (value := context.signature(text)):
        summary |= {"provider": text.signature.issuer, "signature": value}
    return {"summary": summary}


def _write_unsigned(reasoning: Reasoning, context: WriteContext) -> Block | None:
    if reasoning.signature is not None or not (reasoning.text or context.hints(reasoning)):
        return None
    return {"reasoningContent": {"reasoningText": {"text": reasoning.text}}}


def _respell(node: Part | ToolMessage, block: Block, context: WriteContext) -> None:
    """Turns a block as Converse has it into Strands'."""
    if type(node) is ToolMessage:
        _respell_result(node, block["toolResult"], context)
    elif type(node) is Reasoning and node.signature:
        _respell_signed(node.signature, block["reasoningContent"], context)
    elif type(node) is ToolCall and node.signature and node.signature.issuer == "google":
        block["toolUse"]["reasoningSignature"] = context.signature(node)
    elif type(node) is Media and not (context.checking and context.hints(node)):
        _respell_source(block, context)


def _respell_signed(signature: Signature, content: Block, context: WriteContext) -> None:
    if "redactedContent" in content and not context.checking:
        content["redactedContent"] = _tagged(content["redactedContent"], context)
    if signature.issuer != UNTAGGED:
        # The tag is what keeps Strands from sending the signature to another maker's model.
        kept = content.get("providerData") or {"modelId": "", "data": {}}
        content["providerData"] = {"provider": signature.issuer, **kept}


def _respell_result(message: ToolMessage, result: Block, context: WriteContext) -> None:
    if not (context.checking and context.hints(message).get("no_status")):
        result.setdefault("status", "success")
    if not (context.checking and context.format in message.extras):
        for item in result.get("content") or ():
            _respell_source(item, context)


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


_WRITERS = (Custom(Text, write=_write_summary), Custom(Reasoning, write=_write_unsigned))
BLOCKS = bedrock.TurnBlocks(
    Custom(None, read=_read_block), *_WRITERS, *bedrock.BLOCKS.rows, amend=_respell
)
USER_BLOCKS = bedrock.TurnBlocks(
    Custom(None, read=_read_user_block), *_WRITERS, *bedrock.USER_BLOCKS.rows, amend=_respell
)
