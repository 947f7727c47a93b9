"""Joins a stream's chunks into messages."""

from collections.abc import Callable
from typing import Any

from dragoman import ToolCall
from dragoman.toolkit import (
    CallFragment,
    Fields,
    extras_for,
    fold_calls,
    from_text,
    leftovers_of,
    to_text,
    without_nulls,
)

from ..common.repeats import merge_repeats, one_or_all, values_by_key
from .detect import CHUNK_TYPES
from .forms import Entry
from .metadata import FINISH_KEYS, MODEL_KEYS
from .pieces import PROSE, join_pieces

# Keys whose text is repeated from chunk to chunk, where that of any other is continued.
_REPEATED = frozenset({"type", "id", "index", "call_id", "mime_type", "status", "format", "phase"})
_CALL_KEYS = ("tool_call_chunks", "tool_calls", "invalid_tool_calls")
_LABELS = ("name", "role", "status", "tool_call_id")
# Keys of `response_metadata` whose last value supersedes the others.
_UPDATED = frozenset({*FINISH_KEYS, *MODEL_KEYS, "id", "status", "usage", "token_usage"}) | {
    "created_at",
    "done",
    "model_provider",
    "output_version",
    "service_tier",
}


class Group:
    """One message's chunks. They may carry both the run's id and the provider's."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.chunks: list[Entry] = []
        self.ids: dict[str, str] = {}
        self.ended = False

    def add(self, chunk: Entry) -> None:
        self.chunks.append(chunk)
        if source := _source_of_id(chunk.id):
            self.ids.setdefault(source, chunk.id or "")
        metadata = chunk.body.data.get("response_metadata")
        finished = type(metadata) is dict and any(map(metadata.get, FINISH_KEYS))
        self.ended = self.ended or finished or chunk.body.data.get("chunk_position") == "last"

    def takes(self, entry: Entry) -> bool:
        """Whether the next entry of a live stream is one of these chunks."""
        if entry.type not in CHUNK_TYPES:
            return False
        if entry.kind == self.kind and entry.id in self.ids.values():
            return True
        return self.goes_on_with(entry) or (not self.ended and _only_marks(entry))

    def whole(self) -> Entry:
        return _message(self)

    def goes_on_with(self, chunk: Entry) -> bool:
        """Whether a chunk with no known id, which comes next, is this message's."""
        if chunk.kind != self.kind or _source_of_id(chunk.id) in self.ids:
            return False
        data, first = chunk.body.data, self.chunks[0].body.data
        if any(data.get(key) != first.get(key) for key in ("role", "tool_call_id")):
            return False
        return not (self.ended and any(map(data.get, ("content", *_CALL_KEYS))))


def _source_of_id(id: str | None) -> str | None:
    if id and id.startswith(("lc_run", "run-")):
        return "run"
    # LangChain makes up an `lc_` id for each chunk that is given none.
    return "provider" if id and not id.startswith("lc_") else None


def _only_marks(chunk: Entry) -> bool:
    """langchain-openai's `v0` output starts each item of a turn with a chunk under its own id."""
    data = chunk.body.data
    if chunk.kind != "ai" or _source_of_id(chunk.id) != "provider":
        return False
    if any(map(data.get, ("usage_metadata", "additional_kwargs", *_CALL_KEYS))):
        return False
    blocks = data.get("content") or []
    return type(blocks) is list and all(
        type(block) is dict and block.get("type") == "text" and not block.get("text")
        for block in blocks
    )


def join_chunks(entries: list[Entry]) -> list[Entry]:
    """Returns `entries` itself if each chunk stands alone, as a stored sum of chunks does."""
    if CHUNK_TYPES.keys().isdisjoint([entry.type for entry in entries]):
        return entries
    slots: list[Entry | Group] = []
    by_id: dict[tuple[str, str | None], Group] = {}
    latest: Group | None = None
    for entry in entries:
        if entry.type not in CHUNK_TYPES:
            slots.append(entry)
            latest = None
            continue
        group = by_id.get((entry.kind, entry.id))
        if group and group.ended and group is not latest and slots[-1] is not group:
            said = any(map(entry.body.data.get, ("content", *_CALL_KEYS)))
            group = None if said else group  # A scripted model gives each turn the same id.
        if group is None and latest and latest.goes_on_with(entry):
            group = latest
        elif (
            group is None
            and latest
            and latest.kind == "ai"
            and not latest.ended
            and _only_marks(entry)
        ):
            latest.chunks.append(entry)
            continue
        if group is None:
            slots.append(group := Group(entry.kind))
        group.add(entry)
        if entry.id:
            by_id[entry.kind, entry.id] = group
        latest = group
    if len(slots) == len(entries):
        return entries
    return [slot.whole() if isinstance(slot, Group) else slot for slot in slots]


def _message(group: Group) -> Entry:
    bodies = [chunk.body for chunk in group.chunks]
    data = merge_repeats(body.data for body in bodies)
    for body in bodies:
        data |= without_nulls({key: body.data.get(key) for key in _LABELS})
    is_cut_off = not group.ended and len(bodies) > 1 and group.kind == "ai" and "run" in group.ids
    for key in ("type", "chunk_position", *_CALL_KEYS):
        data.pop(key, None)
    data["id"] = group.ids.get("provider") or group.ids.get("run") or group.chunks[0].id
    data["content"] = _content(bodies)
    joins: dict[str, Callable[[list[Any]], Any]] = {
        "additional_kwargs": _continued,
        "response_metadata": _metadata,
        "usage_metadata": _summed,
    }
    for key, join in joins.items():
        data[key] = join([body.take(key, dict) for body in bodies])
    if any(body.data.get("status") == "error" for body in bodies):
        data["status"] = "error"
    if calls := _calls(bodies):
        data["tool_calls"] = calls
    body = Fields(without_nulls(data), bodies[0].context, bodies[0].path)
    return Entry(group.kind, body, cut_off=is_cut_off)


def _content(bodies: list[Fields]) -> Any:
    items: list[Any] = []
    for body in bodies:
        content = body.take("content", object)
        if content is not None and type(content) not in (str, list):
            body.fail("expected a string or a list of blocks", "content")
        items += content if type(content) is list else [content] if content else []
    if all(type(item) is str for item in items):
        return "".join(items)
    return [_finished(block.item) for block in join_pieces(_by_index(items), is_streamed=True)]


def _finished(block: Any) -> Any:
    """The block that a standard block's pieces stand for."""
    kind = block.get("type") if type(block) is dict else None
    if kind not in ("tool_call_chunk", "server_tool_call_chunk"):
        return block
    text = block.get("args") or ""
    if type(text) is not str:
        return block
    if kind == "server_tool_call_chunk":
        return {**block, "type": "server_tool_call", "args": from_text(text or "{}", text)}
    if (arguments := ToolCall.from_json("", text).arguments) is None:
        return {**block, "type": "invalid_tool_call"}
    return {**block, "type": "tool_call", "args": arguments}


def _calls(bodies: list[Fields]) -> list[Any]:
    """A chunk's `tool_calls` are guessed from its piece of text, so the pieces come first."""
    fragments: list[CallFragment] = []
    whole: list[dict[str, Any]] = []
    for body in bodies:
        fragments += map(_fragment, given := body.each("tool_call_chunks"))
        for key in () if given else ("tool_calls", "invalid_tool_calls"):
            whole += [call.data for call in body.each(key)]
    context = bodies[0].context
    folded = [
        {**leftovers_of(call, context.format), "name": call.name, "id": call.id}
        | {"args": call.raw_arguments or ""}
        for call in fold_calls(fragments, context)
    ]
    return [
        {key: value for key, value in call.items() if key not in ("type", "index", "error")}
        | {"name": call.get("name") or "", "args": call.get("args"), "id": call.get("id")}
        for call in (*folded, *whole)
    ]


def _fragment(piece: Fields) -> CallFragment:
    index, text = piece.take("index", object), piece.take("args", object)
    id, name = piece.take("id", str), piece.take("name", str)
    piece.ignore("type")
    extras = extras_for(piece.context.format, leftovers=without_nulls(piece.rest()))
    place = index if type(index) in (int, str) else None
    return CallFragment(
        place, id or None, name, "" if text is None else to_text(text), None, extras
    )


def _by_index(items: list[Any]) -> list[Any]:
    """Joins the items that share an `index`, unless their ids or their kinds of prose differ."""
    runs: list[list[Any]] = []
    open_runs: dict[int | str, tuple[list[Any], Any]] = {}
    for item in items:
        index = item.get("index") if type(item) is dict else None
        if type(index) is not int and type(index) is not str:
            runs.append([item])
            continue
        run, id = open_runs.get(index, (None, None))
        if run is None or (id and item.get("id") and item["id"] != id) or _differ(run[0], item):
            runs.append(run := [])
            id = None
        run.append(item)
        open_runs[index] = run, id or item.get("id")
    return [_continued(run) if len(run) > 1 else run[0] for run in runs]


def _differ(first: dict[str, Any], item: dict[str, Any]) -> bool:
    kinds = first.get("type"), item.get("type")
    return kinds[0] != kinds[1] and all(kind in PROSE for kind in kinds)


def _alike(values: list[Any]) -> tuple[list[Any], type | None]:
    """The values that aren't null, and their type if they have just one."""
    given = [value for value in values if value is not None]
    if len(kinds := set(map(type, given))) > 1:
        given = [value for value in given if value] or given
        kinds = set(map(type, given))
    return given or [None], kinds.pop() if len(kinds) == 1 else None


def _continued(values: list[Any], key: str = "") -> Any:
    given, kind = _alike(values)
    if kind is dict:
        return {key: _continued(items, key) for key, items in values_by_key(given).items()}
    if kind is list:
        return _by_index([item for value in given for item in value])
    if kind is not str:
        return given[-1]
    if key == "type":
        return given[0]
    is_repeated = key in _REPEATED or (key == "name" and len(set(given)) == 1)
    return next(filter(None, reversed(given)), "") if is_repeated else "".join(given)


def _metadata(values: list[Any]) -> Any:
    given, kind = _alike(values)
    if kind is dict:
        return {
            key: (_latest if key in _UPDATED else _metadata)(items)
            for key, items in values_by_key(given).items()
        }
    return _latest(given) if kind is list else one_or_all(filter(None, given)) or given[-1]


def _latest(values: list[Any]) -> Any:
    given, kind = _alike(values)
    if kind is dict:
        return {key: _latest(items) for key, items in values_by_key(given).items()}
    if kind is list:
        return [item for value in given for item in value]
    return next(filter(None, reversed(given)), given[-1])


def _summed(values: list[Any]) -> Any:
    given, kind = _alike(values)
    if kind is dict:
        return {key: _summed(items) for key, items in values_by_key(given).items()}
    return sum(given) if kind is int else given[-1]
