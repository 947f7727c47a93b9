"""What a request's steps changed about a tool, so that a reply can have it changed back."""

from collections.abc import Callable
from typing import Any

import attrs

from .._model.node import NOTHING, Extras


@attrs.frozen
class Renaming:
    """The tool that the request has as `sent` is the caller's `name`.

    `arguments` turns a call's arguments back, into an object or free text. It must be picklable.
    The call also gets `extras`, such as the namespace that the caller's format keeps there.
    """

    sent: str
    name: str = attrs.field(kw_only=True)
    arguments: Callable[[dict[str, Any]], dict[str, Any] | str] | None = attrs.field(
        default=None, kw_only=True
    )
    extras: Extras = attrs.field(default=NOTHING, kw_only=True)
