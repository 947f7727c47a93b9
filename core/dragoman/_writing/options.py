"""Checks the options of a conversion before any input is read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from .._contract.adapter import Adapter
from .._model.errors import OptionError
from .._model.notices import CODES, KINDS

_NUMBERS = (int, Real)


class Settings(NamedTuple):
    adapter: Adapter
    shape: str
    objects: bool
    repair: bool
    fail_on: frozenset[str]
    allow: frozenset[str]
    options: Mapping[str, Any]


def settings_for(
    adapter: Adapter,
    installed: Callable[[], Iterable[Adapter]],
    *,
    shape: str | None = None,
    objects: bool = False,
    repair: bool = False,
    fail_on: str | Iterable[str] | None = None,
    allow: str | Iterable[str] | None = None,
    options: Mapping[str, Any] | None = None,
) -> Settings:
    if not adapter.shapes:
        raise OptionError(f"the format {adapter.name!r} can be read but not written")
    if shape is not None and shape not in adapter.shapes:
        raise OptionError(unknown(f"shape of {adapter.name}", shape, adapter.shapes))
    return Settings(
        adapter,
        shape or adapter.shapes[0],
        objects,
        repair,
        _codes(fail_on, installed) if fail_on else frozenset(),
        _codes(allow, installed) if allow else frozenset(),
        options_for(adapter, options),
    )


def options_for(adapter: Adapter, given: Mapping[str, Any] | None) -> dict[str, Any]:
    options = {"issuer": None} if "signatures" in adapter.holds else {}
    options.update(adapter.options)
    if given is not None and not isinstance(given, Mapping):
        raise OptionError(f"options must be a dict, not a {type(given).__name__}")
    for name, value in (given or {}).items():
        if name not in options:
            raise OptionError(unknown(f"option of {adapter.name}", name, options))
        default = options[name]
        if name == "issuer" and value is not None:
            default = ""
        if default is not None and not isinstance(value, type(default)):
            raise OptionError(f"the option {name!r} takes a {type(default).__name__}: {value!r}")
        options[name] = value
    return options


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
                raise OptionError(unknown("notice kind or code", name, dict.fromkeys(known)))
    return names


def unknown(what: str, name: object, known: Collection[str]) -> str:
    """The message for a name that isn't among the known ones."""
    import difflib

    near = difflib.get_close_matches(str(name).lower(), known, n=3, cutoff=0.6)
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    listed = f"Known: {', '.join(known)}." if known else "There are none."
    return f"{name!r} is no {what}.{hint} {listed}"
