"""`dragoman convert`."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import os
import shutil
import sys
import tempfile
from typing import Any

import attrs

from .._api.registry import DEFAULT
from .._bulk import run_job
from .._bulk.job import Job, Outcome
from .._contract.adapter import Adapter
from .._files.reader import Reader
from .._files.staging import Staged
from .._model.errors import DragomanError, InvalidInputError, LossError, OptionError
from .._model.json_text import from_text, to_line
from .filters import filter_files, filters_from
from .inputs import find_inputs
from .outputs import Outputs, is_earlier_output
from .reading import ERRORS_SHOWN
from .summary import Summary
from .terminal import progress, say

_TEXT_SETTINGS = ("model", "stop", "output_name", "allowed_tools")


def run(arguments: argparse.Namespace) -> int:
    job = _job(arguments)
    paths = arguments.output, arguments.rejects, arguments.report
    inputs = find_inputs(arguments.files, lambda file: is_earlier_output(file, job.reader, *paths))
    files = inputs.files
    total = sum(map(os.path.getsize, files)) if all(map(os.path.isfile, files)) else None
    has_room = arguments.output is not None or not sys.stdout.isatty()
    columns = job.settings.adapter.columns
    outputs = Outputs(inputs, filter_files(arguments), columns, *paths)
    with outputs, contextlib.ExitStack() as stack:
        if arguments.rejects:
            job = job.with_overflow(stack.enter_context(tempfile.TemporaryDirectory()))
        summary = Summary(job.filters)
        tally = _Tally(outputs, summary, skip=arguments.on_error == "skip")
        with (
            progress(total, has_room and not arguments.quiet) as advance,
            contextlib.closing(
                run_job(
                    job, files, advance, processes=arguments.jobs, scheduler=arguments.scheduler
                )
            ) as batches,
        ):
            for number, group in itertools.groupby(batches, key=lambda batch: batch[0]):
                outputs.start(files[number])
                for outcome in job.finish(item for _, items in group for item in items):
                    tally.add(files[number], outcome)
        if not summary.read:
            raise InvalidInputError("the input is empty")
        outputs.commit(lossy=summary.lossy)
    if summary.skipped or not arguments.quiet:
        for line in summary.lines():
            say(line)
    return 0 if summary.read > summary.skipped else 1


def _job(arguments: argparse.Namespace) -> Job:
    if arguments.rejects and arguments.on_error != "skip":
        raise OptionError("--rejects needs --on-error skip")
    if "-" in (arguments.rejects, arguments.report) or arguments.output == "":
        raise OptionError("-o, --rejects and --report each need a file's name")
    settings = DEFAULT._options(
        arguments.to,
        shape=arguments.shape,
        repair=arguments.repair,
        fail_on=arguments.fail_on,
        allow=arguments.allow,
        settings=dict(map(_setting, arguments.settings)) or None,
        options=dict(
            _option(text, DEFAULT.get_adapter(arguments.to)) for text in arguments.options
        ),
    )
    if arguments.source is not None:
        DEFAULT.get_adapter(arguments.source)
    reader = Reader(
        catalogue=DEFAULT._catalogue,
        source=arguments.source,
        key=arguments.key,
        target=arguments.to,
        max_bytes=arguments.max_bytes,
    )
    keep, report = tuple(arguments.keep), arguments.report is not None
    return Job(
        reader=reader, settings=settings, keep=keep, report=report, filters=filters_from(arguments)
    )


def _option(text: str, adapter: Adapter) -> tuple[str, Any]:
    """The value is JSON or plain text. An option that takes text gets `1.0` as text."""
    name, equals, spelt = text.partition("=")
    if not equals:
        return name, True
    value = _value(spelt)
    takes_text = type(adapter.options.get(name)) is str
    return name, spelt if takes_text and type(value) is not str else value


def _setting(text: str) -> tuple[str, Any]:
    """The value is JSON or plain text. A setting that takes text gets `1.0` as text."""
    name, equals, spelt = text.partition("=")
    if not equals:
        raise OptionError(f"--set takes NAME=VALUE, such as max_tokens=500, not {text!r}")
    value = _value(spelt)
    is_text = name in _TEXT_SETTINGS and not isinstance(value, str | list | None)
    return name, spelt if is_text else value


def _value(spelt: str) -> Any:
    return spelt == "True" if spelt in ("True", "False") else from_text(spelt, spelt)


class _Tally:
    """Sends each outcome where it belongs, and counts."""

    def __init__(self, outputs: Outputs, summary: Summary, *, skip: bool) -> None:
        self._outputs = outputs
        self._skip = skip
        self._summary = summary

    def add(self, file: str, outcome: Outcome) -> None:
        if outcome.error is not None:
            self._reject(file, outcome, outcome.error)
            return
        self._outputs.write(outcome.output)
        self._summary.add(outcome)
        for notice in outcome.notices:
            self._report(file, outcome.line, outcome.item, notice)

    def _reject(self, file: str, outcome: Outcome, error: DragomanError) -> None:
        if not self._skip or isinstance(error, OptionError):  # That is no fault of the record.
            raise error
        self._summary.skipped += 1
        if self._summary.skipped <= ERRORS_SHOWN:
            say(f"dragoman: skipped {error}")
        if self._outputs.rejects:
            _copy(outcome, self._outputs.rejects)
        notices = error.notices if isinstance(error, LossError) else ()
        entry = {
            "code": type(error).__name__,
            "kind": "error",
            "path": error.path or "",
            "message": error.message,
            "value": [attrs.asdict(notice, recurse=False) for notice in notices] or None,
        }
        self._report(
            file, error.location.line if error.location else outcome.line, outcome.item, entry
        )

    def _report(self, file: str, line: int | None, item: int | None, entry: dict[str, Any]) -> None:
        if self._outputs.report:
            place = {"file": file, "line": line} | ({} if item is None else {"item": item})
            self._outputs.report.write(to_line(place | entry) + b"\n")


def _copy(outcome: Outcome, rejects: Staged) -> None:
    last = outcome.raw or b""
    rejects.write(last)
    if outcome.spilled:
        with open(outcome.spilled, "rb") as file:
            shutil.copyfileobj(file, rejects)
            file.seek(-1, os.SEEK_END)
            last = file.read()
        os.unlink(outcome.spilled)
    if not last:
        place = outcome.error and outcome.error.location
        say(f"dragoman: the record at {place} couldn't be copied to the rejects")
    elif not last.endswith(b"\n"):
        rejects.write(b"\n")
