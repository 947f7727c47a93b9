"""Gives the rows of a data frame, live or saved as JSON. No library of frames is imported."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..toolkit import first_value
from .cells import CONVERSATION_IDS, HALVES, REFERENCES, SPEAKERS, TEXTS, USER_IDS
from .rows import message_in

_NAMES = (
    *(name for first, seconds in HALVES.items() for name in (first, *seconds)),
    *(*CONVERSATION_IDS, *USER_IDS, *SPEAKERS, *TEXTS, *REFERENCES),
    *(
        "conversations",
        "chosen",
        "rejected",
        "system",
        "tools",
        "answer",
        "id",
        "name",
        "position",
        "time",
        "model",
    ),
    *("instruction", "history", "question", "contexts", "user_input", "retrieved_contexts"),
    *("label", "kto_tag", "weight"),
    *("calls", "call_id", "tool_calls", "tool_call_id", "error", "cost"),
    *("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "reasoning_tokens"),
)
_USUAL = {name.replace("_", "").lower(): name for name in reversed(_NAMES)}
_NUMBERED = re.compile(r"\d").search


def usual_name(header: Any) -> str | None:
    """The name of a column that has a meaning, such as `conversation_id` for "Conversation ID"."""
    return _USUAL.get(re.sub(r"[\s_-]", "", str(header)).lower())


def column_names(headers: Iterable[Any]) -> list[str]:
    given = [str(header).strip() for header in headers]
    usual = [usual_name(name) or name for name in given]
    counts = Counter(usual)
    return [new if counts[new] == 1 else old for old, new in zip(given, usual, strict=True)]


def live_rows(value: Any) -> tuple[list[dict[str, Any]], bool] | None:
    """A frame's rows, and whether it pads objects with the keys of the others in their column."""
    classes = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(value).__mro__}
    if ("pandas", "DataFrame") in classes:
        if any(name is not None and name not in value.columns for name in value.index.names):
            value = value.reset_index(allow_duplicates=True)
        cells = value.astype(object).where(value.notna(), None)
        return _rows(value.columns, cells.itertuples(index=False, name=None)), False
    if ("polars", "DataFrame") in classes:
        return _rows(value.columns, value.iter_rows()), True
    if not classes.isdisjoint({("pyarrow", "Table"), ("pyarrow", "RecordBatch")}):
        return _rows(value.schema.names, map(dict.values, value.to_pylist())), True
    if ("datasets", "Dataset") in classes:
        return _rows(value.column_names, map(dict.values, value.to_list())), True
    if any(name == "DuckDBPyRelation" for _, name in classes):
        return _rows(value.columns, value.fetchall()), True
    return None


def saved_rows(data: Any) -> list[Any] | None:
    """The rows of a frame that was saved by columns, by index, or with its header apart."""
    if type(data) is list:
        return _by_values(data) if data and type(data[0]) is list else None
    if type(data) is not dict or not data:
        return None
    if type(rows := data.get("data")) is list:
        if type(header := data.get("columns")) is list and _are_rows(rows, len(header)):
            return _rows(header, rows)
        return rows if type(schema := data.get("schema")) is dict and "fields" in schema else None
    for inner in data.values():
        if type(inner) is not dict or not inner:
            return None
    return list(data.values()) if _is_counted(data) or _are_turns(data) else _by_columns(data)


def _by_values(rows: list[Any]) -> list[Any] | None:
    """Without a header, a row shows itself by a plain cell beside one of data."""
    is_mixed = len({type(cell) in (dict, list) for cell in rows[0]}) == 2
    width = len(rows[0])
    return _rows(range(width), rows) if is_mixed and _are_rows(rows, width) else None


def _by_columns(data: dict[Any, dict[Any, Any]]) -> list[Any] | None:
    index = next(iter(data.values())).keys()
    if not (all(column.keys() == index for column in data.values()) and _is_index(index, data)):
        return None
    if not _is_counted(index) and data.keys().isdisjoint(SPEAKERS):
        data = {"index": {key: key for key in index}, **data}  # It names the conversations.
    return _rows(data, ([column[key] for column in data.values()] for key in index))


def _is_counted(keys: Iterable[Any]) -> bool:
    return all(str(key) == str(number) for number, key in enumerate(keys))


def are_ids(keys: Iterable[Any]) -> bool:
    """Whether these keys name conversations, and not the columns of one record."""
    names = list(map(str, keys))
    return all(map(_NUMBERED, names)) or (len(names) > 2 and not any(map(usual_name, names)))


def _are_turns(data: dict[Any, dict[str, Any]]) -> bool:
    """Whether these are messages by index. Lone prompts by their ids have one role."""
    if not all(_NUMBERED(str(key)) and message_in(row) for key, row in data.items()):
        return False
    return len({str(first_value(row, *SPEAKERS)) for row in data.values()}) > 1


def _is_index(keys: Iterable[Any], columns: Iterable[Any]) -> bool:
    if all(str(key).isdecimal() for key in keys):
        return True
    return not any(map(usual_name, keys)) and not {"role", "messages"}.isdisjoint(columns)


def _are_rows(rows: list[Any], width: int) -> bool:
    return all(type(row) is list and len(row) == width for row in rows)


def _rows(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> list[dict[str, Any]]:
    names = column_names(header)
    return [dict(zip(names, row, strict=True)) for row in rows]
