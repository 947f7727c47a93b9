"""The last step in reading a model call, which is the same for both conventions."""

from collections.abc import Mapping
from typing import Any

from dragoman import (
    AIMessage,
)
from dragoman.toolkit import extras_for, to_time

from ..absent import HOLLOW, settle
from ..turns import whole_turns
from .bodies import BODY_KEYS, add_citations, complete_from_bodies
from .calls import Call
from .export import as_data
from .settings import read_settings
from .usage import read_usage

_RAW = frozenset({*BODY_KEYS, "input.mime_type", "output.mime_type"})


def finish(call: Call, known: Mapping[str, Any]) -> None:
    """Put what the span says about the reply on its last turn, and report what it lacks."""
    attributes = call.span.attributes
    for key, values in call.unread.items():
        attributes.leave(key, values[0] if len(values) == 1 else values)
    unread = {}
    if not _RAW.isdisjoint(attributes.data):
        unread = {key: attributes.data[key] for key in BODY_KEYS if attributes.data.get(key)}
        attributes.ignore(*_RAW)
    call.input, call.output = whole_turns(call.input), whole_turns(call.output, is_reply=True)
    complete_from_bodies(call)
    _settle(call)
    call.request_settings = call.request_settings or read_settings(attributes)
    is_asked = call.omits_request or call.has_request
    recorded = {"input": is_asked, "output": call.output or call.error is not None}
    if sides := [side for side, is_there in recorded.items() if not is_there]:
        text = f"a span has no readable {' or '.join(sides)} messages; is content capture on?"
        call.lacks(text, as_data(unread) or None)
    if call.output and isinstance(reply := call.output[-1], AIMessage):
        usage = read_usage(attributes) or reply.usage
        aside = as_data(attributes.rest())
        call.output[-1] = AIMessage(
            reply.parts,
            name=reply.name,
            id=reply.id or known["id"] or None,
            time=to_time(call.end or call.start),
            usage=usage,
            model=reply.model or known["model"] or None,
            finish_reason=reply.finish_reason or known["finish_reason"] or None,
            extras=extras_for(attributes.context.format, reply.extras, aside=aside),
        )
        add_citations(call)
    else:
        unread |= {key: value for key, value in known.items() if value}
    for key, value in (unread | call.settings).items():
        if value:
            attributes.leave(key, value)


def _settle(call: Call) -> None:
    said = [notice.message for notice in call.notices if notice.code == "content-missing"]
    messages, is_missing = settle([*call.input, *call.output], is_hollow=bool(said))
    call.input, call.output = messages[: len(call.input)], messages[len(call.input) :]
    if is_missing and not said:
        call.lacks(HOLLOW)
