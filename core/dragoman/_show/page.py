"""One page for many runs. Each is a row of the index, which opens to show its transcript."""

import base64
import hashlib
import itertools
from collections.abc import Iterable, Iterator

from .html import asset, escaped, section
from .runs import Run
from .transcript import transcript
from .words import counted

_QUESTION_CHARACTERS = 200
_SEARCH = """<header>
<input id="search" type="search" placeholder="Search all text" aria-label="Search" autofocus>
<label><input id="troubled" type="checkbox"> with problems or failed calls</label>
<output id="count">loading…</output></header>
"""


def page(runs: Iterable[Run]) -> Iterator[str]:
    rest = iter(runs)
    # Read before anything is written, so that bad input gives an error and no half of a page.
    first = list(itertools.islice(rest, 2))
    has_index = len(first) > 1
    yield _head(asset("page.js") if has_index else "") + (_SEARCH if has_index else "")
    for run in itertools.chain(first, rest):
        yield _row(run, is_open=not has_index)
    yield '<button id="more" hidden>Show more</button>' * has_index + "</body></html>\n"


def _head(script: str) -> str:
    style = asset("transcript.css") + asset("page.css")
    policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:"
    policy += f"; style-src {_hash(style)}" + (script and f"; script-src {_hash(script)}")
    return f"""<!DOCTYPE html>
<html><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Conversations</title>
<style>{style}</style>{script and f"<script>{script}</script>"}</head><body>
"""


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _row(run: Run, is_open: bool) -> str:
    shown = transcript(run)
    stats = shown.stats
    counts = {"problem": stats.problems.total(), "failed call": stats.errors.total()}
    trouble = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    tools = [name if n == 1 else f"{name} ×{n}" for name, n in stats.calls.most_common()]
    cells = {
        "trouble": trouble,
        "question": _question(run),
        "facts": shown.title,
        "tools": ", ".join(tools),
    }
    summary = "\n".join(
        f'<span class="{name}">{escaped(text)}</span>' for name, text in cells.items() if text
    )
    attributes = f'class="run{trouble and " troubled"}"{" open" * is_open}'
    return f"<details {attributes}><summary>{summary}</summary>\n{section(shown)}</details>\n"


def _question(run: Run) -> str:
    texts = (m.text.strip() for m in run.conversation.messages if m.role == "user")
    return " ".join(next(filter(None, texts), "(no question)")[:_QUESTION_CHARACTERS].split())
