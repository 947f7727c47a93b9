"""Finds the entry points that claim formats, without importing them."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._model.errors import one_line

if TYPE_CHECKING:
    from importlib_metadata import EntryPoint

OWN_DISTRIBUTION = "dragoman"
_HEADER = re.compile(r"^(Name|Version):[ \t]*(\S.*)", re.MULTILINE)


class Claim(NamedTuple):
    """One distribution's entry point for one name. With an `error` it can't be loaded."""

    name: str
    point: EntryPoint | None
    package: str
    version: str | None
    error: str | None = None

    @property
    def target(self) -> str:
        """What the entry point refers to, as in `package.module:name`."""
        return self.point.value if self.point else ""


def normalised(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package.strip()).lower()


def scan(group: str) -> dict[str, list[Claim]]:
    """All claims by name. One distribution's damage never hides another's claims."""
    import importlib_metadata

    claims: dict[str, list[Claim]] = {}
    seen: set[str] = set()
    for distribution in importlib_metadata.distributions():
        try:
            if group not in (distribution.read_text("entry_points.txt") or ""):
                continue
            package, version = _name_and_version(distribution)
        except Exception:
            continue  # Not even its name can be read.
        # Of a distribution that is twice on the path, imports find the first.
        if package in seen or _is_shadowed(package, group):
            continue
        seen.add(package)
        try:
            points = list(distribution.entry_points.select(group=group))
            found = [Claim(point.name, point, package, version) for point in points]
        except Exception as error:
            reason = f"its entry_points.txt is malformed ({one_line(error)})"
            found = [Claim(package, None, package, version, reason)]
        for claim in found:
            claims.setdefault(claim.name, []).append(claim)
    return claims


def _metadata_of(distribution: Any) -> str:
    """As text. The parsed `metadata` needs an e-mail parser, which is slow to import."""
    return distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""


def _name_and_version(distribution: Any) -> tuple[str, str | None]:
    headers = dict(_HEADER.findall(_metadata_of(distribution).partition("\n\n")[0]))
    return normalised(headers["Name"]), headers.get("Version")


def _is_shadowed(package: str, group: str) -> bool:
    """Whether the first release of that name on the path is one that claims nothing."""
    import importlib_metadata

    try:
        releases = importlib_metadata.distributions(name=package)
        first = next(release for release in releases if _metadata_of(release))
        return group not in (first.read_text("entry_points.txt") or "")
    except Exception:
        return False


def warn(message: str) -> None:
    logging.getLogger("dragoman").warning(message)


def preferences(given: Mapping[str, str] | None) -> dict[str, str]:
    """Which distribution is to have a name: DRAGOMAN_PREFER's say, and over it the caller's."""
    wishes = {}
    for item in os.environ.get("DRAGOMAN_PREFER", "").split(","):
        name, _, package = map(str.strip, item.partition("="))
        if name and package:
            wishes[name] = package
        elif item.strip():
            warn(f"DRAGOMAN_PREFER has {item!r}, which is ignored; expected NAME=DISTRIBUTION")
    return {name: normalised(package) for name, package in {**wishes, **(given or {})}.items()}


def ranked(claims: list[Claim], preferred: str | None) -> list[Claim]:
    """The claims on one name, the winner first. The order of installing never decides."""

    def rank(claim: Claim) -> tuple[bool, bool, bool, str]:
        package = claim.package
        return package != preferred, package != OWN_DISTRIBUTION, bool(claim.error), package

    claims = sorted(claims, key=rank)
    if preferred is not None and claims[0].package != preferred:
        reason = f"{preferred!r} is preferred for this name, but doesn't claim it"
        return [Claim(claims[0].name, None, preferred, None, reason), *claims]
    return claims
