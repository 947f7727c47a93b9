"""The transcript for a terminal."""

import io
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from ..toolkit import require
from .harmless import harmless
from .runs import Run
from .transcript import FOLD_CHARACTERS, FOLD_LINES, Block, Transcript, is_long, transcript

_ROLES = {"system": "bold magenta", "developer": "bold magenta", "user": "bold blue"}
_LOOKS = {  # A mark that works without colour, and the styles of the label and of the text.
    "text": ("", "", ""),
    "instructions": ("", "", ""),
    "agent": ("» ", "bold magenta", "magenta"),
    "reasoning": ("~ ", "dim italic", "dim italic"),
    "media": ("# ", "cyan", "cyan"),
    "call": ("→ ", "bold yellow", "yellow"),
    "result": ("← ", "dim", ""),
    "error": ("✗ ", "bold red", "red"),
    "notice": ("! ", "bold red", "red"),
}


def transcripts(runs: Iterable[Run], to_stdout: bool) -> Iterator[str]:
    """Long system text is cut short only on a screen. A file or a pipe gets all of it."""
    is_screen = to_stdout and sys.stdout.isatty()
    rich = require("rich.console", "rich")
    text = require("rich.text", "rich").Text  # Never parsed as markup, unlike a string.
    buffer = io.StringIO()
    console = rich.Console(
        file=buffer,
        force_terminal=is_screen,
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
            is_cut = is_screen and block.kind == "instructions" and is_long(block.text)
            said = _beginning(block.text) if is_cut else block.text
            put(text.assemble((harmless(label), label_style), (harmless(said), style)), indent)
            if rest := len(block.text) - len(said):
                put(text(f"… {rest:,} more characters; pipe to `less` to see all", "dim"), indent)
            if block.agent:
                put_turns(block.agent, indent + 2)
                put(text(), 0)
            put_blocks(block.inner, indent + 2)

    def put_turns(shown: Transcript, indent: int) -> None:
        put_blocks(shown.preface, indent + 2)
        for turn in shown.turns:
            heading = harmless(turn.title).replace("\n", "\\n")
            style, facts = _ROLES.get(turn.role, "bold green"), turn.facts and f" · {turn.facts}"
            put(text.assemble((f"\n{heading}", style), (facts, "dim")), indent)
            put_blocks(turn.blocks, indent + 2)

    for number, shown in enumerate(map(transcript, runs)):
        put(text("\n" * bool(number) + f"── {harmless(shown.title)}", "bold"), 0)
        put_turns(shown, 0)
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def _beginning(text: str) -> str:
    return "\n".join(text[:FOLD_CHARACTERS].split("\n")[:FOLD_LINES])
