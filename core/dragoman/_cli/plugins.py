"""`dragoman formats` and `new-adapter`."""

import argparse
import sys
import textwrap
from pathlib import Path

import attrs

from .._api.registry import DEFAULT
from .._model.json_text import to_line
from .terminal import emit, say


def formats(arguments: argparse.Namespace) -> int:
    infos = DEFAULT.describe()
    if arguments.json:
        sys.stdout.buffer.write(to_line([attrs.asdict(info) for info in infos], indent=2) + b"\n")
        return 0
    for info in infos:
        origin = " ".join(filter(None, (info.package, info.version)))
        emit(f"{info.name} ({origin}){info.description and ': '}{info.description}")
        facts = {"broken": info.error}
        if not info.error:
            facts = {
                "shapes": ", ".join(info.shapes) or "none, it is only read",
                "holds": ", ".join(["text", *info.holds]) if info.shapes else None,
                "options": ", ".join(info.options),
            }
        facts["clash"] = (info.clashes and f"also claimed by {', '.join(info.clashes)}") or None
        for label, fact in facts.items():
            for line in textwrap.wrap(
                fact or "",
                100,
                initial_indent=f"  {label + ':':<9}",
                subsequent_indent=" " * 11,
                break_on_hyphens=False,
            ):
                emit(line)
    return 0


def new_adapter(arguments: argparse.Namespace) -> int:
    from .._scaffold import create

    folder = create(arguments.name, Path())
    say(f"wrote {folder}; its README.md says how to install and test it")
    return 0
