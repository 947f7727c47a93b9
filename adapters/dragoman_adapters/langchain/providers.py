"""Hands a provider's own blocks to that provider's adapter. The hint `provider` names it."""

from typing import Any

import attrs

from dragoman import Part, ServerToolCall, ToolMessage, Unknown, WriteContext
from dragoman.toolkit import Fields, from_text, to_text, without_nulls

from .. import anthropic, bedrock, gemini, openai_chat, openai_responses
from .keys import hinted

_PROVIDERS: dict[str, Any] = {
    "anthropic": anthropic,
    "bedrock": bedrock,
    "gemini": gemini,
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
}
_HOSTED_TYPES = (
    "code_interpreter_call",
    "file_search_call",
    "image_generation_call",
    "mcp_call",
    "mcp_list_tools",
    "web_search_call",
)
# langchain-aws puts a type on Bedrock's blocks, which have none.
_BEDROCK_TYPES = ("image", "document", "video", "audio")


def _owner(data: dict[str, Any]) -> str | None:
    kind = data.get("type")
    if kind is None:
        if data.get("text") is not None and gemini.is_block(data):
            return "gemini"  # Bedrock has the same block, but without thoughts and signatures.
        return "bedrock" if bedrock.is_block(data) else "gemini" if gemini.is_block(data) else None
    if anthropic.is_block(data) and not (kind == "thinking" and type(data[kind]) is list):
        is_openais = kind == "compaction" and openai_responses.is_block(data)
        return "openai-responses" if is_openais else "anthropic"
    if kind == "reasoning" or openai_responses.is_block(data):
        return "openai-responses"
    if kind in _BEDROCK_TYPES and bedrock.is_block({kind: data.get(kind)}):
        return "bedrock"
    return "openai-chat" if type(kind) is str and kind in openai_chat.BLOCK_TYPES else None


def is_block(data: dict[str, Any]) -> bool:
    return _owner(data) is not None


def has_citations(text: dict[str, Any]) -> bool:
    """Whether a text block's `citations` are Anthropic's. Those of langchain-aws have no type."""
    citations = text["citations"]
    return type(citations) is list and all(type(c) is dict and c.get("type") for c in citations)


def read_block(block: Fields) -> Part | None:
    if (name := _owner(block.data)) is None:
        return None
    if name == "bedrock":
        block.spelling("type")
    streamed = _streamed_input(block) if name == "anthropic" else None
    part: Part = _PROVIDERS[name].read_block(block)
    if streamed and isinstance(part, ServerToolCall):
        part = attrs.evolve(part, arguments=from_text(streamed, streamed))
        spelt = {"text": streamed, "input": block.data.get("input")}
        part = hinted(part, block.context.format, streamed=spelt)
    return part if isinstance(part, Unknown) else hinted(part, block.context.format, provider=name)


def read_hosted(block: Fields) -> list[Part]:
    """The call and the outcome in an item of a tool that OpenAI ran. Any other block has none."""
    if block.data.get("type") not in _HOSTED_TYPES:
        return []
    block.spelling("index")
    parts = [part for turn in openai_responses.read_items([block]) for part in turn.parts]
    return [hinted(part, block.context.format, provider="openai-responses") for part in parts]


def add_outcome(part: Part, blocks: list[Any], context: WriteContext) -> None:
    """Puts what `read_hosted` split off back into its call's block, which is the last."""
    call = blocks[-1] if blocks and type(blocks[-1]) is dict else {}
    openai_responses.add_outcome(part, call, context)


def _streamed_input(block: Fields) -> str | None:
    """langchain-anthropic leaves a streamed call's `input` empty, and has its text beside it."""
    data = block.data
    if data.get("type") not in ("server_tool_use", "mcp_tool_use") or data.get("input"):
        return None
    return block.take("partial_json", str)


def write_block(part: Part, context: WriteContext) -> dict[str, Any] | None:
    provider = _PROVIDERS[context.hints(part)["provider"]]
    block: dict[str, Any] | None = provider.write_block(part, context)
    if (
        block
        and isinstance(part, ServerToolCall)
        and (spelt := context.hints(part).get("streamed"))
    ):
        is_same = from_text(spelt["text"], spelt["text"]) == part.arguments
        block["partial_json"] = spelt["text"] if is_same else to_text(part.arguments)
        if is_same:
            block.pop("input", None)
            block |= without_nulls({"input": spelt["input"]})
    return block


def redacted_thinking(part: Part, context: WriteContext) -> dict[str, Any] | None:
    """Anthropic's block for reasoning that it has encrypted, which has no standard one."""
    if part.signature is None or part.signature.issuer != "anthropic":
        return None
    block = anthropic.write_block(part, context)
    return block if block and block["type"] == "redacted_thinking" else None


def _result_owner(data: Any) -> str | None:
    if type(data) is not dict:
        return None
    if data.get("type") is None:
        return (
            "bedrock" if bedrock.is_result(data) else "gemini" if gemini.is_result(data) else None
        )
    if data.get("call_id") is not None and openai_responses.is_result(data):
        return "openai-responses"
    return "anthropic" if anthropic.is_result(data) else None


def is_result(data: Any) -> bool:
    return _result_owner(data) is not None


def read_result(block: Fields) -> ToolMessage:
    name = _result_owner(block.data) or ""
    result: ToolMessage = _PROVIDERS[name].read_result(block)
    return hinted(result, block.context.format, provider=name)


def write_result(result: ToolMessage, context: WriteContext) -> dict[str, Any]:
    provider = _PROVIDERS[context.hints(result)["provider"]]
    block: dict[str, Any] = provider.write_result(result, context)
    return block
