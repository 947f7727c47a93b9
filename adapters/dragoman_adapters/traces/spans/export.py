"""Reads every form of export into one list of spans. It knows no convention's messages."""

import base64
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import attrs

from dragoman import InvalidInputError, ReadContext
from dragoman.toolkit import Fields, first_value, from_text, parse_if_text

from .backends import respelt
from .detect import BACKEND_KEYS, OTLP, RESOURCES, SCOPES, SPAN_IDS, is_page

_LOGS = ("logRecords", "log_records")
_SPAN_KEYS = frozenset(
    """name kind context traceId trace_id spanId span_id parentSpanId parent_span_id
    parent_id parent traceState trace_state flags startTimeUnixNano start_time_unix_nano
    start_time endTimeUnixNano end_time_unix_nano end_time status attributes events
    span_events links resource scope droppedAttributesCount dropped_attributes_count
    droppedEventsCount droppedLinksCount""".split()
)
_KEYWORDS = frozenset(
    """llm.invocation_parameters embedding.invocation_parameters metadata input.value
    gen_ai.prompt gcp.vertex.agent.llm_request traceloop.entity.input request_data""".split()
)
_HEADERS = "ai.request.headers."
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@attrs.define(eq=False)
class Span:
    """Ids are in hex and times in nanoseconds. Either is blank or 0 where the export has none.

    `record` is the span as it was exported, and `origin` the resource and the scope around it.
    """

    attributes: Fields
    name: str = ""
    trace: str = ""
    id: str = ""
    parent: str = ""
    start: int = 0
    end: int = 0
    scope: str = ""
    error: str | None = None
    dropped: int = 0
    events: list[tuple[str, Fields]] = attrs.Factory(list)
    record: dict[str, Any] | None = None
    origin: dict[str, Any] | None = None
    logs: list[dict[str, Any]] = attrs.Factory(list)

    def unread(self, *, was_read: bool) -> dict[str, Any]:
        """All of the span, but if it `was_read` into messages, only the attributes not taken."""
        if not was_read:
            left = {**(self.record or {}), "attributes": as_data(self.attributes.data)}
        else:
            left = {key: value for key, value in (self.record or {}).items() if key in _SPAN_KEYS}
            left["attributes"] = as_data(self.attributes.rest())
        return {**left, "logs": self.logs} if self.logs else left


def as_data(attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes, with a call's keyword arguments parsed, so that credentials can be masked."""
    if "ai.operationId" in attributes and (
        headers := {k: v for k, v in attributes.items() if str(k).startswith(_HEADERS)}
    ):
        attributes = {key: value for key, value in attributes.items() if key not in headers}
        attributes["headers"] = {key.removeprefix(_HEADERS): headers[key] for key in headers}
    if _KEYWORDS.isdisjoint(attributes):
        return dict(attributes)
    found = {key: parse_if_text(attributes[key]) for key in _KEYWORDS if key in attributes}
    return attributes | {key: value for key, value in found.items() if type(value) is dict}


def read_export(data: Any, context: ReadContext) -> tuple[list[Span], dict[str, Any]]:
    """The spans, each once, and the other columns of the record that holds them."""
    columns: dict[str, Any] = {}
    if type(data) is list:
        data = [from_text(item, item) if type(item) is str else item for item in data]
        data = [span for item in data for span in (item if type(item) is list else [item])]
    spans: dict[Any, Span] = {}
    logs: list[Fields] = []
    for document in context.each(data):
        for item, scope, origin in _items(document, logs):
            span = _read_span(item, scope)
            span.origin = origin
            key = (span.trace, span.id, span.start, span.name) if span.id else len(spans)
            spans.setdefault(key, span)  # A collector that retries sends a batch twice.
        if first_value(document.data, "spans", "batches", *OTLP) is not None:
            columns |= document.columns(OTLP)
    found = list(spans.values())
    _attach_logs(logs, found)
    if not found:
        raise InvalidInputError("this export holds no span")
    return found, columns


def _items(document: Fields, logs: list[Fields]) -> Iterator[tuple[Fields, str, Any]]:
    """A document's spans, each with its scope's name and its origin. Log records go to `logs`."""
    if is_page(document.data):
        for entry in document.each("data"):
            yield from _items(entry, logs)
    elif document.data.get("spans") is not None:
        document.ignore("traceID")
        processes = document.take("processes", dict) if "traceID" in document.data else None
        origin = {"processes": processes} if processes else None
        yield from ((span, "", origin) for span in document.each("spans"))
    elif first_value(document.data, *OTLP, "batches") is None:
        yield document, "", None
    else:
        for resource in (document, *_each(document, RESOURCES)):
            scopes = _each(resource, SCOPES)
            about = {} if resource is document else resource.rest()
            for scope in scopes:
                name, spans = _scope(scope), scope.each("spans")
                logs += _each(scope, _LOGS)
                origin = {**about, "scope_spans": scope.rest()}
                yield from ((span, name, origin) for span in spans)


def _each(node: Fields, keys: tuple[str, ...]) -> list[Fields]:
    return [item for key in keys for item in node.each(key)]


def _scope(node: Fields) -> str:
    scope = first_value(node.data, "scope", "instrumentationLibrary", "instrumentation_scope")
    name = scope.get("name") if type(scope) is dict else scope
    return name if type(name) is str else ""


def _read_span(item: Fields, scope: str) -> Span:
    if not BACKEND_KEYS.isdisjoint(item.data) and (flat := respelt(item)):
        item = Fields(flat, item)
    data = item.data
    if data.keys().isdisjoint(("attributes", "context", *SPAN_IDS)):
        if not any("." in str(key) for key in data):
            item.fail("expected a span, or a span's attributes")
        return Span(item)
    ids = data["context"] if type(data.get("context")) is dict else data
    parent = first_value(data, "parentSpanId", "parent_span_id", "parent_id", "parent")
    dropped = first_value(data, "droppedAttributesCount", "dropped_attributes_count")
    events = item.each("events") + item.each("span_events")
    attributes = _attributes(item)
    if not _SPAN_KEYS.issuperset(data):  # A backend's own fields go the way of unread attributes.
        for key in [key for key in data if key not in _SPAN_KEYS and key not in attributes.data]:
            attributes.leave(key, data[key])
    span = Span(
        attributes,
        name=item.take("name", str) or "",
        trace=_hex(first_value(ids, "traceId", "trace_id")),
        id=_hex(first_value(ids, *SPAN_IDS)),
        parent=_hex(parent.get("span_id") if type(parent) is dict else parent),
        start=_time(first_value(data, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
        end=_time(first_value(data, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        scope=scope or _scope(item),
        error=_error(data.get("status")),
        dropped=dropped if type(dropped) is int else 0,
        record=data,
        events=[
            (str(first_value(event.data, "name", "event_name")), _attributes(event))
            for event in events
        ],
    )
    if span.error == "":
        span.error = _exception(span)
    return span


def _exception(span: Span) -> str:
    """The last exception that a span recorded, in the words that the SDK gives a status."""
    raised = [event.data for name, event in span.events if name == "exception"]
    words = [data.get(f"exception.{key}") for data in raised[-1:] for key in ("type", "message")]
    return ": ".join([str(word) for word in words if word])


def _attributes(owner: Fields) -> Fields:
    given = owner.data.get("attributes")
    if type(given) is str:
        given = from_text(given, given)
    if type(given) is list:
        given = _pairs(given, owner)
    return Fields({} if given is None else given, owner, "attributes")


def _pairs(pairs: list[Any], owner: Fields) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        if type(pair) is not dict or type(key := pair.get("key")) is not str:
            owner.fail("expected objects that each have a key and a value", "attributes")
        typed = pair.get("value")
        text = typed.get("stringValue") if type(typed) is dict else None  # Fast path.
        found[key] = text if type(text) is str else _value(typed, owner)
    return found


def _value(typed: Any, owner: Fields) -> Any:
    """The plain value of OTLP's `AnyValue`, which has one key that names its type."""
    if type(typed) is not dict:
        return typed
    for kind, value in typed.items():
        if value is None:
            continue
        if kind in ("intValue", "int_value") and type(value) is str:
            return from_text(value, value)
        if type(value) is not dict:
            return value
        items = value.get("values") or []
        if type(items) is not list:
            owner.fail(f"expected a list of values in the {kind}", "attributes")
        if kind in ("kvlistValue", "kvlist_value"):
            return _pairs(items, owner)
        return [_value(item, owner) for item in items]
    return None


def _hex(id: Any) -> str:
    if type(id) is not str:
        return f"{id:0{32 if id >> 64 else 16}x}" if type(id) is int and id else ""
    digits: str = id
    if len(id) in (12, 24) and id.endswith("="):
        try:
            digits = base64.b64decode(id, altchars=b"-_").hex()
        except ValueError:
            return digits
    digits = digits.removeprefix("0x").lower()
    return digits if digits.strip("0") else ""


def _time(given: Any) -> int:
    if type(given) is not str:
        return given if type(given) is int else 0
    try:
        if given.isdecimal():
            return int(given)
        moment = datetime.fromisoformat(given)
    except ValueError:
        return 0
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return since // timedelta(microseconds=1) * 1000


def _error(status: Any) -> str | None:
    """What a failed span says about its failure, and None for any other."""
    if type(status) is not dict:
        return None
    code = first_value(status, "code", "status_code")
    if code != 2 and not str(code).upper().endswith("ERROR"):
        return None
    return str(first_value(status, "message", "description") or "")


def _attach_logs(logs: list[Fields], spans: list[Span]) -> None:
    """Instrumentations that follow the convention's events send them as log records."""
    by_id = {(span.trace, span.id): span for span in spans} if logs else {}
    others = []
    for record in logs:
        data, given = record.data, _attributes(record).data
        name = first_value(data, "eventName", "event_name") or given.get("event.name")
        key = _hex(first_value(data, "traceId", "trace_id")), _hex(first_value(data, *SPAN_IDS))
        if type(name) is not str or not name.startswith("gen_ai."):
            others.append((key, data))
            continue
        if key not in by_id:
            start = _time(
                first_value(data, "timeUnixNano", "observedTimeUnixNano", "time_unix_nano")
            )
            by_id[key] = Span(Fields({}, record), trace=key[0], id=key[1], start=start)
            spans.append(by_id[key])
        body = parse_if_text(_value(data.get("body"), record))
        fields = Fields(given | body if type(body) is dict else given, record, "body")
        by_id[key].events.append((name, fields))
        by_id[key].logs.append(data)
    for key, data in others if spans else ():
        by_id.get(key, spans[0]).logs.append(data)
