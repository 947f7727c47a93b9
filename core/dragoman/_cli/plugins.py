"""`dragoman formats` and `new-adapter`."""

import argparse
import sys
import textwrap
from pathlib import Path

import attrs

from .._api.registry import DEFAULT
from .._model.json_text import to_line
from .._plugins.catalogue import FormatInfo
from .terminal import emit, say


def formats(arguments: argparse.Namespace) -> int:
    name = arguments.name
    infos = [info for info in DEFAULT.describe() if name in (None, info.name)]
    if name is not None and not infos:
        DEFAULT.get_adapter(name)  # Its error suggests names.
    if arguments.json:
        sys.stdout.buffer.write(to_line([attrs.asdict(info) for info in infos], indent=2) + b"\n")
    elif name is not None:
        _print_details(infos[0])
    else:
        width = max((len(info.name) for info in infos), default=0)
        for info in infos:
            use = "broken" if info.error else "read, write" if info.shapes else "read"
            clash = f" ({_clash(info)})" if info.clashes else ""
            emit(f"{info.name:<{width}}  {use:<11}  {info.error or info.description}{clash}")
        sys.stdout.flush()
        say("`dragoman formats NAME` gives a format's shapes, abilities and options.")
    return 0


def _print_details(info: FormatInfo) -> None:
    origin = " ".join(filter(None, (info.package, info.version)))
    emit(f"{info.name} ({origin}){info.description and ': '}{info.description}")
    facts = {"broken": info.error}
    if not info.error:
        facts = {
            "shapes": ", ".join(info.shapes) or "none, it is only read",
            "holds": ", ".join(["text", *info.holds]) if info.shapes else None,
            "options": ", ".join(info.options),
        }
    facts["clash"] = _clash(info) if info.clashes else None
    for label, fact in facts.items():
        for line in textwrap.wrap(
            fact or "",
            100,
            initial_indent=f"  {label + ':':<9}",
            subsequent_indent=" " * 11,
            break_on_hyphens=False,
        ):
            emit(line)


def _clash(info: FormatInfo) -> str:
    return f"from {info.package}, also claimed by {', '.join(info.clashes)}"


def new_adapter(arguments: argparse.Namespace) -> int:
    from .._scaffold import create

    folder = create(arguments.name, Path())
    say(f"wrote {folder}; its README.md says how to install and test it")
    return 0
