"""A stream's canonical events: a turn starts, its parts start, grow and end, and the turn ends.

A decoder may leave out starts and ends, and its `index` is any key that tells a turn's parts apart.
An encoder gets each start and end, with the parts counted from 0 and whole at their ends.
The stages between them change a `Delta` in place, so a decoder makes a new one each time.
"""

from collections.abc import Hashable
from typing import Any

import attrs

from .messages import AIMessage, Message
from .node import NOTHING, Extras
from .parts import Citation, Part, Signature


@attrs.define(weakref_slot=False)
class TurnStart:
    """`turn` has what is known so far, such as its id and model, and no parts."""

    turn: AIMessage


@attrs.define(weakref_slot=False)
class PartStart:
    """`part` has what is known so far. A decoder's may hold text or arguments already."""

    index: Hashable
    part: Part


@attrs.define(weakref_slot=False)
class Delta:
    """More of a part's text, or of a call's arguments as JSON text.

    A decoder may give `opens`, the part to start if none is open at `index`. With `replaces`,
    `text` is all of it so far.
    """

    index: Hashable
    text: str = ""
    opens: Part | None = None
    signature: Signature | None = None
    citations: tuple[Citation, ...] = ()
    replaces: bool = False


@attrs.define(weakref_slot=False)
class CallFragment:
    """From a decoder, a piece of a call where the stream doesn't mark the start of each.

    Which call it belongs to is worked out from whatever it has.
    """

    index: Hashable | None
    id: str | None = None
    name: str | None = None
    text: str = ""
    signature: Signature | None = None
    extras: Extras = NOTHING


@attrs.define(weakref_slot=False)
class PartEnd:
    """`part` is the whole part. A decoder gives it only if its closing event holds it."""

    index: Hashable
    part: Any = None


@attrs.define(weakref_slot=False)
class TurnEnd:
    """`turn` is the whole turn. A decoder's needs no parts, and its other fields count.

    `is_cut` says that the stream stopped short of the turn's end.
    """

    turn: Any = None
    is_cut: bool = False


@attrs.define(weakref_slot=False)
class StreamError:
    """The service reported an error. `data` is that report as it came."""

    message: str
    data: Any = None


@attrs.define(weakref_slot=False)
class WholeMessage:
    """A message that came in one piece, such as a result in an agent's stream."""

    message: Message


Event = (
    TurnStart | PartStart | Delta | CallFragment | PartEnd | TurnEnd | StreamError | WholeMessage
)
