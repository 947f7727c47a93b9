"""A transcript as HTML that runs no script and loads nothing."""

import base64
import html
from importlib import resources

from .._model.messages import Conversation
from .._model.parts import Media
from ..toolkit._media import media_bytes, media_type_of
from .harmless import harmless
from .runs import Run
from .transcript import Block, Transcript, is_long, transcript

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # SVG is markup.
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}


def fragment(conversation: Conversation) -> str:
    """For a notebook."""
    shown = transcript(Run(conversation, {}))
    title = f'<div class="title">{escaped(shown.title)}</div>'
    return f"<style>{asset('transcript.css')}</style>{section(shown, title)}"


def section(shown: Transcript, heading: str = "") -> str:
    # The last two classes keep a notebook from typesetting text between dollar signs.
    classes = "dragoman tex2jax_ignore mathjax_ignore"
    return f'<section class="{classes}">{heading}{_turns(shown)}</section>\n'


def asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text("utf-8")


def escaped(text: str) -> str:
    """For an element's content, and never for an attribute."""
    return html.escape(harmless(text), quote=False)


def _turns(shown: Transcript) -> str:
    rows = list(map(_block, shown.preface))
    for turn in shown.turns:
        blocks = "".join(map(_block, turn.blocks))
        facts = turn.facts and f"<span>{escaped(turn.facts)}</span>"
        role = f'<div class="role">{escaped(turn.title)} {facts}</div>'
        rows.append(f'<div class="turn {_ROLES.get(turn.role, "other")}">{role}{blocks}</div>')
    return "".join(rows)


def _block(block: Block) -> str:
    label = block.label and f'<span class="label">{escaped(block.label)}</span>'
    body = label + escaped(block.text)
    if block.agent:
        body = f"<details><summary>{body}</summary>{_turns(block.agent)}</details>"
    elif block.kind != "text" and is_long(block.text):
        size = f'<span class="size">{len(block.text):,} characters</span>'
        glimpse = f'<span class="glimpse">{escaped(" ".join(block.text[:160].split()))}…</span>'
        body = f"<details><summary>{label}{size}{glimpse}</summary>{escaped(block.text)}</details>"
    inner = "".join(map(_block, block.inner))
    return f'<div class="block {block.kind}">{body}{_image(block.media)}{inner}</div>'


def _image(media: Media | None) -> str:
    if media is None or (media_type := media_type_of(media)) not in _IMAGES:
        return ""
    data = base64.b64encode(media_bytes(media) or b"").decode()
    return data and f'<img alt="" src="data:{media_type};base64,{data}">'
