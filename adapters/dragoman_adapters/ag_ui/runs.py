"""Checks that a recording's runs can be told apart."""

from dragoman.toolkit import Fields

from .keys import peek

_INTERLEAVED = (
    "this run ends after another has begun, and the events between don't say whose they are; "
    "read each run's events on their own"
)


def threads_of(events: list[Fields]) -> list[bool]:
    """For each thread, in order, whether one of its runs failed."""
    failed: dict[str | None, bool] = {}
    thread = run = None
    unfinished: set[tuple[str | None, str | None]] = set()
    for event in events:
        kind = event.data.get("type")
        if kind == "RUN_STARTED":
            run = peek(event.data, "threadId"), peek(event.data, "runId")
            unfinished.add(run)
            if thread := run[0] or thread:
                failed.setdefault(thread, False)
        elif kind == "RUN_FINISHED":
            ended = peek(event.data, "threadId"), peek(event.data, "runId")
            if ended != run and ended in unfinished:
                event.fail(_INTERLEAVED)
            unfinished.discard(ended)
        elif kind == "RUN_ERROR" and thread:
            failed[thread] = True
    return list(failed.values()) or [False]
