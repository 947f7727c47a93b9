"""What a request asks of the model, beside its messages and tools."""

from collections.abc import Iterable
from typing import Any, Literal

import attrs

from .construct import fast_init
from .node import Node

ToolChoice = Literal["auto", "none", "required"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


def _texts(value: str | Iterable[str] | None) -> tuple[str, ...] | None:
    return None if value is None else (value,) if isinstance(value, str) else tuple(value)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Settings(Node):
    """A request's settings. Each is None where the request doesn't say.

    `allowed_tools` narrows `tool_choice` to some tools: one tool is forced by "required" with its
    name. `output_schema` is the JSON Schema of the answer, and `{}` asks for any JSON.
    `reasoning_budget` is in tokens: 0 turns reasoning off, and -1 leaves the amount to the model.
    """

    model: str | None = None
    max_tokens: int | None = attrs.field(default=None, kw_only=True)
    temperature: float | None = attrs.field(default=None, kw_only=True)
    top_p: float | None = attrs.field(default=None, kw_only=True)
    top_k: int | None = attrs.field(default=None, kw_only=True)
    stop: tuple[str, ...] | None = attrs.field(default=None, kw_only=True, converter=_texts)
    seed: int | None = attrs.field(default=None, kw_only=True)
    tool_choice: ToolChoice | None = attrs.field(default=None, kw_only=True)
    allowed_tools: tuple[str, ...] | None = attrs.field(
        default=None, kw_only=True, converter=_texts
    )
    parallel_calls: bool | None = attrs.field(default=None, kw_only=True)
    output_schema: dict[str, Any] | None = attrs.field(default=None, kw_only=True)
    output_name: str | None = attrs.field(default=None, kw_only=True)
    output_strict: bool | None = attrs.field(default=None, kw_only=True)
    reasoning_effort: Effort | None = attrs.field(default=None, kw_only=True)
    reasoning_budget: int | None = attrs.field(default=None, kw_only=True)


SETTINGS: tuple[str, ...] = tuple(name for name in attrs.fields_dict(Settings) if name != "extras")
# These bind the model, so a request that loses one may get another kind of answer.
BINDING = frozenset(
    {"max_tokens", "stop", "tool_choice", "allowed_tools", "parallel_calls", "output_schema"}
)
