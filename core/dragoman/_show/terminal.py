"""The transcript for a terminal."""

import io
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from .._model.messages import Conversation
from ..toolkit import require
from .harmless import harmless
from .transcript import Block, transcript

_ROLES = {"system": "bold magenta", "developer": "bold magenta", "user": "bold blue"}
_LOOKS = {  # A mark that works without colour, and the styles of the label and of the text.
    "text": ("", "", ""),
    "reasoning": ("~ ", "dim italic", "dim italic"),
    "media": ("# ", "cyan", "cyan"),
    "call": ("→ ", "bold yellow", "yellow"),
    "result": ("← ", "dim", ""),
    "error": ("✗ ", "bold red", "red"),
    "notice": ("! ", "bold red", "red"),
}


def transcripts(conversations: Iterable[Conversation], styled: bool) -> Iterator[str]:
    rich = require("rich.console", "rich")
    text = require("rich.text", "rich").Text  # Never parsed as markup, unlike a string.
    buffer = io.StringIO()
    console = rich.Console(
        file=buffer,
        force_terminal=styled and sys.stdout.isatty(),
        width=shutil.get_terminal_size((100, 24)).columns,
    )

    def put(line: Any, indent: int) -> None:
        for wrapped in line.wrap(console, max(console.width - indent, 20)):
            wrapped.rstrip()
            console.print(text(" " * indent if wrapped else "") + wrapped, soft_wrap=True)

    def put_blocks(blocks: Iterable[Block], indent: int) -> None:
        for block in blocks:
            mark, label_style, style = _LOOKS[block.kind]
            label = f"{mark}{block.label}{' ' if block.kind == 'call' else ': '}" if mark else ""
            put(
                text.assemble((harmless(label), label_style), (harmless(block.text), style)), indent
            )
            put_blocks(block.inner, indent + 2)

    for number, conversation in enumerate(conversations):
        title, preface, turns = transcript(conversation)
        put(text("\n" * bool(number) + f"── {harmless(title)}", "bold"), 0)
        put_blocks(preface, 2)
        for turn in turns:
            heading = harmless(turn.title).replace("\n", "\\n")
            put(text(f"\n{heading}", _ROLES.get(turn.role, "bold green")), 0)
            put_blocks(turn.blocks, 2)
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()
