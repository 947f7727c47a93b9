"""The command's arguments."""

import argparse

from .. import __version__
from .._model.json_text import MAX_BYTES


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(
        prog="dragoman",
        description="Convert LLM and agent conversations between formats.",
        allow_abbrev=False,  # A later flag must not break a script that shortened an earlier one.
    )
    main.add_argument("--version", action="version", version=f"dragoman {__version__}")
    commands = main.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, run: str, help: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=help, description=help, allow_abbrev=False)
        sub.set_defaults(run=run)
        return sub

    convert = command("convert", ".convert:run", "convert conversations to another format")
    _add_input(convert)
    _add_conversion(convert)
    _add_filters(convert)
    _add_bulk(convert)

    detect = command("detect", ".inspection:detect", "name each record's format, and say why")
    _add_input(detect, source=False)
    check = command("check", ".inspection:check", "say what the format's service would refuse")
    _add_input(check)

    show = command("show", ".show:run", "print a readable transcript")
    _add_input(show)
    _add_filters(show)
    _add_on_error(show)
    show.add_argument("--limit", type=_positive, metavar="N", help="only the first N runs")
    show.add_argument("--html", action="store_true", help="write one self-contained page")
    show.add_argument("-o", "--output", metavar="OUT", help="a file in place of standard output")

    stats = command("stats", ".stats:run", "count messages, tokens, cost, time and tool calls")
    _add_input(stats)
    _add_filters(stats)
    _add_on_error(stats)

    formats = command("formats", ".plugins:formats", "list the formats, or describe one")
    formats.add_argument("name", nargs="?", metavar="NAME", help="the format to describe")
    filters = command("filters", ".filters:filters", "list the filters")
    for listing in (detect, check, stats, formats, filters):
        listing.add_argument("--json", action="store_true", help="print JSON")

    new = command("new-adapter", ".plugins:new_adapter", "write a new adapter's package")
    new.add_argument("name", metavar="NAME", help="the format; the folder is dragoman-NAME")
    return main


def _add_input(sub: argparse.ArgumentParser, source: bool = True) -> None:
    add = sub.add_argument
    add("files", nargs="*", metavar="FILE", help="files, folders or patterns; none or - is stdin")
    if source:
        add("--from", dest="source", metavar="NAME", help="the input's format; detected if absent")
    add("--key", help="the column of each record that holds the conversation")
    add(
        "--max-bytes",
        type=_positive,
        default=MAX_BYTES,
        metavar="N",
        help="the largest document to read, after decompression (default: 512 MiB)",
    )


def _add_conversion(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("--to", required=True, metavar="NAME", help="the output's format; see `dragoman formats`")
    add("-o", "--output", metavar="OUT", help="a file, or a folder/ for one file an input")
    add("--shape", help="one of the target's shapes, such as request, response or stream")
    add("--repair", action="store_true", help="invent or remove what the target needs or refuses")
    for flag, metavar, help in (
        ("--fail-on", "KIND,CODE", "notices that make a record fail"),
        ("--allow", "CODE", "exceptions to --fail-on"),
        ("--keep", "COLUMN", "columns of each input record to copy into its output"),
    ):
        add(flag, type=_listed, action="extend", default=[], metavar=metavar, help=help)
    add(
        "--option",
        dest="options",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of the target; the value is JSON or plain text",
    )
    add(
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting of the request, such as max_tokens=500; null removes one",
    )
    add("-q", "--quiet", action="store_true", help="print no summary and no progress bar")


def _add_filters(sub: argparse.ArgumentParser) -> None:
    sub.add_argument(
        "--filter",
        dest="filters",
        action="append",
        default=[],
        metavar="NAME[=ARGUMENT]",
        help="a filter to run, or FILE.py:FUNCTION; see `dragoman filters`",
    )


def _add_on_error(sub: argparse.ArgumentParser) -> None:
    sub.add_argument(
        "--on-error", choices=("stop", "skip"), default="stop", help="what a bad record does"
    )


def _add_bulk(sub: argparse.ArgumentParser) -> None:
    _add_on_error(sub)
    add = sub.add_argument
    add("--rejects", metavar="FILE", help="where skipped records go, unchanged")
    add("--report", metavar="FILE", help="where all notices and errors go, as JSON Lines")
    engine = sub.add_mutually_exclusive_group().add_argument
    engine("--jobs", type=_positive, default=1, metavar="N", help="processes to convert in")
    engine("--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers see the files")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, found {text!r}")
    return int(text)


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
