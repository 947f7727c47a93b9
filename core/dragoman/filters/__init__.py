"""The filters that come with dragoman. They register as any other package's would."""

import dragoman
from dragoman import Filter

from . import _columns, _redact, _turns

__all__: list[str] = []


@dragoman.hookimpl
def dragoman_get_filters() -> list[Filter]:
    return [
        Filter(
            "redact",
            _redact.redact,
            description="Masks matches; by default keys, tokens and e-mail addresses",
            argument="REGEX",
            parse=_redact.pattern,
            default=_redact.SECRETS,
            masks=True,
        ),
        Filter(
            "drop-calls",
            _turns.drop_calls,
            description="Removes those tools' calls with their results, such as hand-offs",
            argument="GLOB",
        ),
        Filter(
            "drop",
            _turns.drop,
            description="Removes reasoning, media or system",
            argument="KIND",
            parse=_turns.kind,
        ),
        Filter(
            "agent",
            _turns.agent,
            description="Keeps that agent's turns and results, and the user's",
            argument="NAME",
        ),
        Filter(
            "last-turns",
            _turns.last_turns,
            description="Keeps system text, and all from the user's Nth-last turn on",
            argument="N",
            parse=_turns.count,
        ),
        Filter(
            "split-turns",
            _turns.split_turns,
            description="Gives a conversation for each answered turn, with the history before it",
        ),
        Filter(
            "where",
            _columns.where,
            description="Keeps the conversations that have that value in metadata",
            argument="COLUMN=VALUE",
            parse=_columns.pair,
        ),
        Filter(
            "column",
            _columns.column,
            description="Copies a nested column, as in column=reference=info.answer",
            argument="NAME=PATH",
            parse=_columns.pair,
        ),
    ]
