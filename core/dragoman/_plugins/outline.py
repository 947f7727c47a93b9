"""What many inputs have in common, so that a detector which turns one down needn't see the rest."""

from collections.abc import Callable, Set
from typing import Any

from .._contract.sample import Sample

# A sample's keys, its top keys, its packages, its roles, and the outlines under some of its keys.
Outline = tuple[Any, ...]


def outline_of(sample: Sample, histories: Set[str]) -> Outline:
    inner: Outline = ()
    for key in histories & sample.top if histories else ():
        inner += ((key, outline_of(sample.inner(key), frozenset())),)
    if "role" not in sample.keys:
        return sample.keys, sample.top, sample.packages, None, inner
    blocks = sample.inner("content")
    inner += (("content", (blocks.keys, blocks.top, blocks.packages, None, ())),)
    return sample.keys, sample.top, sample.packages, sample.values("role"), inner


def rules_out(detect: Callable[[Sample], object], outline: Outline) -> bool:
    """Whether a detector says no from the outline alone, and so to each input that has it."""
    try:
        return detect(_Outlined(outline)) is None
    except (_NotOutlined, Exception, SystemExit):
        return False


class _NotOutlined(BaseException):
    """No `Exception`, since a detector may catch those."""


class _Outlined(Sample):
    """A sample that answers what its outline has, and stops a detector that asks for more."""

    def __init__(self, outline: Outline) -> None:
        self.keys, self.top, self.packages, roles, inner = outline
        self._values = {} if roles is None else {"role": roles}
        self._inner = {key: _Outlined(each) for key, each in inner}

    def __getattr__(self, name: str) -> Any:
        raise _NotOutlined
