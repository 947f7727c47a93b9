"""Tells whether an observation only repeats the model calls that lie inside it."""

from collections.abc import Sequence

import attrs

from dragoman import AIMessage, Message, SystemMessage, Text, ToolCall
from dragoman.toolkit import to_text

from .observation import REDACTED, Observation

_DISTINCTIVE = 40  # A reply of this many letters is no coincidence, as "yes" may be.


def has_question(outer: Observation, inner: Sequence[Observation]) -> bool:
    """Whether an inner request holds the outer one's last message, perhaps in a template."""
    asked = _question(outer)
    for call in inner:
        own = _question(call)
        if not asked or not own or own in asked or asked in "".join(_words(call.input)):
            return True
    return False


def has_answer(outer: Observation, inner: Sequence[Observation]) -> bool:
    """Whether the inner calls hold all of the outer one's reply, as far as it was recorded."""
    replies = [_words(call.output) for call in inner if call.error is None]
    if not replies:
        return not _words(outer.output)
    said = "".join([word for reply in replies for word in reply])
    return not said or all(word in said for word in _words(outer.output))


def is_repeated(outer: Observation, inner: Sequence[Observation]) -> bool:
    """Whether `outer` records the same exchange as the `inner` calls do between them."""
    if outer.response_id and any(call.response_id == outer.response_id for call in inner):
        return True
    if not has_answer(outer, inner):
        return False
    is_distinctive = sum(map(len, _words(outer.output))) >= _DISTINCTIVE
    return has_question(outer, inner) or (is_distinctive and any(c.output for c in inner))


def is_same_request(outer: Observation, inner: Observation) -> bool:
    return _words(outer.input) == _words(inner.input)


def complete(kept: Observation, other: Observation) -> None:
    """Give `kept` the tools and token counts that only another record of the same call has."""
    kept.tools = kept.tools or other.tools
    kept.output_tools = {*kept.output_tools, *other.output_tools}
    match kept.output[-1:], other.output[-1:]:
        case [AIMessage(usage=None) as reply], [AIMessage(usage=usage)] if usage:
            kept.output[-1] = attrs.evolve(reply, usage=usage)


def _question(call: Observation) -> str:
    others = (m for m in reversed(call.input) if not isinstance(m, SystemMessage | AIMessage))
    return next(("".join(_words([message])) for message in others), "")


def _words(messages: Sequence[Message]) -> list[str]:
    """Each text and call as its letters and digits, since two records may differ in layout."""
    texts = []
    for message in messages:
        for part in message.parts:
            if isinstance(part, Text) and part.text != REDACTED:
                texts.append(part.text)
            elif isinstance(part, ToolCall):
                arguments = sorted((part.arguments or {}).items(), key=lambda item: str(item[0]))
                texts += [part.name, *[to_text(list(item)) for item in arguments]]
    return [word for text in texts if (word := "".join(filter(str.isalnum, text)))]
