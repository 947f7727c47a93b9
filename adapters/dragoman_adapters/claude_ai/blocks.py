"""Reads a message's blocks and files. The service runs every tool."""

import re

from dragoman import Citation, Media, Part, Reasoning, ServerToolCall, ServerToolResult, Text
from dragoman.toolkit import Fields

from ..common.agent_logs import kept

_THINKING = re.compile(r"^ ?<antThinking>((?:(?!<antThinking>).)*?)</antThinking>", re.M | re.S)


def read_parts(message: Fields, *, is_human: bool) -> list[Part]:
    """`text` only repeats the blocks, which old exports lack."""
    text = message.take("text", str) or ""
    blocks = message.each("content") or [Fields({"type": "text", "text": text}, message)]
    parts: list[Part] = []
    for block in blocks:
        block.ignore("start_timestamp", "stop_timestamp")
        part = _read_block(block)
        if type(part) is Text and not is_human and not part.citations:
            parts += _with_thinking(part)
        elif type(part) is not Text or part.text:
            parts.append(part)
    return parts


def _read_block(block: Fields) -> Part:
    match block.take("type", str):
        case "text" | "voice_note":
            citations = [_read_citation(citation) for citation in block.each("citations")]
            return Text(block.take("text", str) or "", citations=citations, extras=kept(block))
        case "thinking":
            return Reasoning(block.take("thinking", str) or "", extras=kept(block))
        case "tool_use":
            name, id = block.need("name", str), block.take("id", str)
            arguments = block.take("input", object)
            return ServerToolCall(name, id=id, arguments=arguments, extras=kept(block))
        case "tool_result":
            return _read_result(block)
    return block.unknown()


def _read_result(block: Fields) -> Part:
    output = block.take("content", object)
    match output:
        case [{"type": "text", "text": str(text)}]:
            output = text
    return ServerToolResult(
        output,
        tool_call_id=block.take("tool_use_id", str),
        name=block.take("name", str),
        is_error=bool(block.take("is_error", bool)),
        extras=kept(block),
    )


def _read_citation(citation: Fields) -> Citation:
    return Citation(
        citation.take("url", str) or citation.child("details").take("url", str),
        title=citation.take("title", str),
        start=citation.take("start_index", int),
        end=citation.take("end_index", int),
        extras=kept(citation),
    )


def _with_thinking(part: Text) -> list[Part]:
    """The page hides `<antThinking>`, and the space with which old answers start."""
    pieces = _THINKING.split(part.text.removeprefix(" "))
    if len(pieces) == 1:
        return [Text(pieces[0], extras=part.extras)] if pieces[0] else []
    return [
        Reasoning(piece) if index % 2 else Text(piece.strip(), extras=part.extras)
        for index, piece in enumerate(pieces)
        if piece.strip()
    ]


def read_files(message: Fields) -> list[Part]:
    """An attachment comes with its text. Of any other file the export has only the name."""
    parts: list[Part] = []
    names = set()
    for file in (*message.each("attachments"), *message.each("files")):
        name = file.take("file_name", str)
        if text := file.take("extracted_content", str):
            data = text.encode(errors="replace")
            parts.append(Media("document", media_type="text/plain", filename=name, data=data))
            names.add(name)
        elif name not in names:
            parts.append(file.unknown())
    return parts
