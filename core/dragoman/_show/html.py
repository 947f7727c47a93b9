"""The transcript as HTML that runs no script and loads nothing."""

import base64
import html
from collections.abc import Iterable, Iterator

from .._model.messages import Conversation
from .._model.parts import Media
from ..toolkit._media import media_bytes, media_type_of
from .harmless import harmless
from .transcript import Block, transcript

_FOLD_CHARACTERS, _FOLD_LINES = 500, 8
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # SVG is markup.
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}

# Translucent colours suit a light and a dark notebook alike.
_STYLE = """<style>
.dragoman{font:15px/1.5 system-ui,sans-serif;max-width:56em;margin:0 auto 2em;text-align:left}
.dragoman .title{font-weight:600;padding:.5em 0;border-bottom:1px solid #8886}
.dragoman .turn{margin:.7em 0;padding:.4em .9em;border-left:4px solid #888;background:#8881}
.dragoman .system{border-color:#96c}.dragoman .user{border-color:#38d;background:#38d2}
.dragoman .assistant{border-color:#2a6}
.dragoman .role{font-size:.8em;font-weight:600;opacity:.7}
.dragoman .block{margin:.3em 0;white-space:pre-wrap;overflow-wrap:anywhere}
.dragoman .label{font-weight:600;margin-right:.6em}
.dragoman .call,.dragoman .result,.dragoman .error{font:13px/1.5 ui-monospace,monospace;
padding:.3em .6em;border-radius:4px}
.dragoman .call{background:#db32;border:1px solid #db36}.dragoman .result{background:#8882}
.dragoman .error{background:#e332;border:1px solid #e338}
.dragoman .reasoning{font-style:italic;opacity:.7}.dragoman .media{font-size:.85em}
.dragoman .notice{font:13px/1.5 system-ui,sans-serif;color:#d33}
.dragoman .notice .label::before{content:"⚠ "}
.dragoman summary{cursor:pointer;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
.dragoman img{display:block;max-width:min(100%,28em);max-height:20em;margin-top:.3em}
</style>"""

_HEAD = f"""<!DOCTYPE html>
<html><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Conversations</title>{_STYLE}</head><body>
"""


def page(conversations: Iterable[Conversation]) -> Iterator[str]:
    head = _HEAD  # Held back, so that bad input gives an error and no half of a page.
    for conversation in conversations:
        yield head + _section(conversation)
        head = ""
    yield head + "</body></html>\n"


def fragment(conversation: Conversation) -> str:
    """For a notebook."""
    return _STYLE + _section(conversation)


def _section(conversation: Conversation) -> str:
    title, preface, turns = transcript(conversation)
    rows = [f'<div class="title">{_text(title)}</div>', *map(_block, preface)]
    for turn in turns:
        blocks = "".join(map(_block, turn.blocks))
        role = f'<div class="role">{_text(turn.title)}</div>'
        rows.append(f'<div class="turn {_ROLES.get(turn.role, "other")}">{role}{blocks}</div>')
    # The last two classes keep a notebook from typesetting text between dollar signs.
    classes = "dragoman tex2jax_ignore mathjax_ignore"
    return f'<section class="{classes}">\n' + "\n".join(rows) + "\n</section>\n"


def _block(block: Block) -> str:
    label = block.label and f'<span class="label">{_text(block.label)}</span>'
    body = label + _text(block.text)
    is_long = len(block.text) > _FOLD_CHARACTERS or block.text.count("\n") > _FOLD_LINES
    if is_long and block.kind != "text":
        glimpse = f"{len(block.text)} characters: {_text(' '.join(block.text[:120].split()))}…"
        body = f"<details><summary>{label}{glimpse}</summary>{_text(block.text)}</details>"
    inner = "".join(map(_block, block.inner))
    return f'<div class="block {block.kind}">{body}{_image(block.media)}{inner}</div>'


def _image(media: Media | None) -> str:
    if media is None or (media_type := media_type_of(media)) not in _IMAGES:
        return ""
    data = base64.b64encode(media_bytes(media) or b"").decode()
    return data and f'<img alt="" src="data:{media_type};base64,{data}">'


def _text(text: str) -> str:
    return html.escape(harmless(text))
