"""Finds the entry points that claim formats, without importing them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from ._errors import one_line

GROUP = "dragoman.adapters"
OWN_DISTRIBUTION = "dragoman"


class Claim(NamedTuple):
    """One distribution's entry point for one format. With an `error` it can't be loaded."""

    name: str
    target: str
    package: str
    version: str | None
    error: str | None = None


def normalised(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package.strip()).lower()


def scan() -> dict[str, list[Claim]]:
    """All claims by format name. One distribution's damage never hides another's claims."""
    import importlib_metadata

    claims: dict[str, list[Claim]] = {}
    seen: set[str] = set()
    for distribution in importlib_metadata.distributions():
        try:
            if GROUP not in (distribution.read_text("entry_points.txt") or ""):
                continue
            metadata = distribution.metadata
            assert metadata is not None
            package, version = normalised(metadata["Name"]), metadata.get("Version")
        except Exception:
            continue  # Not even its name can be read.
        if package in seen:  # It is twice on the path, and imports find the first.
            continue
        seen.add(package)
        try:
            points = list(distribution.entry_points.select(group=GROUP))
            found = [Claim(point.name, point.value, package, version) for point in points]
        except Exception as error:
            reason = f"its entry_points.txt is malformed ({one_line(error)})"
            found = [Claim(package, "", package, version, reason)]
        for claim in found:
            claims.setdefault(claim.name, []).append(claim)
    return claims


def preferences(given: Mapping[str, str] | None) -> dict[str, str]:
    """Which distribution is to have a name: DRAGOMAN_PREFER's say, and over it the caller's."""
    pairs = (item.partition("=") for item in os.environ.get("DRAGOMAN_PREFER", "").split(","))
    wishes = {name.strip(): package for name, _, package in pairs if package}
    return {name: normalised(package) for name, package in {**wishes, **(given or {})}.items()}


def ranked(claims: list[Claim], preferred: str | None) -> list[Claim]:
    """The claims on one name, the winner first. The order of installing never decides."""
    claims = sorted(
        claims, key=lambda c: (c.package != preferred, c.package != OWN_DISTRIBUTION, c.package)
    )
    if preferred is not None and claims[0].package != preferred:
        reason = f"{preferred!r} is preferred for this name, but doesn't claim it"
        return [Claim(claims[0].name, "", preferred, None, reason), *claims]
    return claims
