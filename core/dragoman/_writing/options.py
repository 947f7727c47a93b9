"""Checks the options of a conversion before any input is read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from .._contract.adapter import Adapter
from .._contract.options import options_for
from .._model.errors import OptionError, unknown_name
from .._model.notices import CODES, KINDS
from .conversion import Conversion, request_of
from .replies import REPLY_SHAPES, Request
from .settings import checked_settings

_NUMBERS = (int, Real)


class WriteOptions(NamedTuple):
    adapter: Adapter
    shape: str
    objects: bool
    repair: bool
    fail_on: frozenset[str]
    allow: frozenset[str]
    options: Mapping[str, Any]
    settings: Mapping[str, Any] | None
    reply_to: Request


def write_options(
    adapter: Adapter,
    installed: Callable[[], Iterable[Adapter]],
    *,
    shape: str | None = None,
    objects: bool = False,
    repair: bool = False,
    fail_on: str | Iterable[str] | None = None,
    allow: str | Iterable[str] | None = None,
    options: Mapping[str, Any] | None = None,
    settings: Any = None,
    reply_to: Conversion | None = None,
) -> WriteOptions:
    if not adapter.shapes:
        raise OptionError(f"the format {adapter.name!r} can be read but not written")
    if shape is not None and shape not in adapter.shapes:
        raise OptionError(unknown_name(f"shape of {adapter.name}", shape, adapter.shapes))
    if reply_to is not None and shape not in REPLY_SHAPES:
        raise OptionError("reply_to is for a reply; also pass shape='response' or shape='stream'")
    return WriteOptions(
        adapter,
        shape or adapter.shapes[0],
        objects,
        repair,
        _codes(fail_on, installed) if fail_on else frozenset(),
        _codes(allow, installed) if allow else frozenset(),
        options_for(adapter, options),
        None if settings is None else checked_settings(settings),
        request_of(reply_to),
    )


def check_limit(max_bytes: object) -> None:
    if not isinstance(max_bytes, _NUMBERS):
        raise OptionError(f"max_bytes is a number of bytes, not {max_bytes!r}")


def listed_codes(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """What `fail_on` or `allow` was given: nothing, one code or several."""
    is_one = given and (isinstance(given, str) or not isinstance(given, Iterable))
    return (str(given),) if is_one else tuple(given or ())


def _codes(
    given: str | Iterable[str] | None, installed: Callable[[], Iterable[Adapter]]
) -> frozenset[str]:
    """A misspelt code would let every loss pass, so each must be one that can occur."""
    names = frozenset(map(str, listed_codes(given)))
    for name in sorted(names):
        if name not in KINDS and name not in CODES:
            known = [*KINDS, *CODES, *(code for adapter in installed() for code in adapter.codes)]
            if name not in known:
                advice = f"The kinds are {', '.join(KINDS)}. docs/notices.md lists the codes."
                raise OptionError(unknown_name("notice kind or code", name, set(known), advice))
    return names
