"""Respells the spans of Jaeger, Zipkin, Phoenix and the JavaScript SDK as flat spans."""

import math
from typing import Any

from dragoman.toolkit import Fields, first_value, from_text, to_time

_PREFIX = "attributes."
_KIND = "openinference.span.kind"


def respelt(span: Fields) -> dict[str, Any] | None:
    """None for a span that needs no respelling. Keys that aren't known stay as they are."""
    data = span.data
    if data.get("spanID") is not None:
        return _of_jaeger(span)
    if data.get("spanContext") is not None:
        return _of_javascript(span)
    if data.get("context.span_id") is not None or data.get("span_kind") is not None:
        return _of_phoenix(span)
    if data.get("id") is not None and data.get("traceId") is not None and not data.get("spanId"):
        return _of_zipkin(span)
    return None


def _of_jaeger(span: Fields) -> dict[str, Any]:
    references = span.each("references")
    parents = [each for each in references if each.data.get("refType") == "CHILD_OF"] or references
    logs = [_tags(log, "fields") for log in span.each("logs")]
    return {
        "trace_id": span.take("traceID", str),
        "span_id": span.take("spanID", str),
        "parent_id": parents[0].take("spanID", str) if parents else span.take("parentSpanID", str),
        "name": span.take("operationName", str),
        "events": [{"name": log.get("event"), "attributes": log} for log in logs],
        **_microseconds(span, "startTime"),
        **_tagged(_tags(span, "tags")),
        **span.rest(),
    }


def _tags(owner: Fields, key: str) -> dict[str, Any]:
    return {tag.need("key", str): tag.data.get("value") for tag in owner.each(key)}


def _of_zipkin(span: Fields) -> dict[str, Any]:
    return {
        "trace_id": span.take("traceId", str),
        "span_id": span.take("id", str),
        "parent_id": span.take("parentId", str),
        "events": [_annotation(each.take("value", str) or "") for each in span.each("annotations")],
        **_microseconds(span, "timestamp"),
        **_tagged(span.take("tags", dict) or {}),
        **span.rest(),
    }


def _annotation(text: str) -> dict[str, Any]:
    """OpenTelemetry's exporters write an event as `{"name": {...}}`, some without the braces."""
    event = from_text(text if text.startswith("{") else f"{{{text}}}")
    match list(event.items()) if type(event) is dict else None:
        case [(name, dict(attributes))]:
            return {"name": name, "attributes": attributes}
    return {"name": text}


def _microseconds(span: Fields, key: str) -> dict[str, int]:
    start, took = span.take(key, int) or 0, span.take("duration", int) or 0
    return {"start_time": start * 1000, "end_time": (start + took) * 1000}


def _tagged(tags: dict[str, Any]) -> dict[str, Any]:
    """These backends keep a span's status and scope among its attributes."""
    tags = dict(tags)
    code, error = tags.pop("otel.status_code", None), tags.pop("error", False)
    message = tags.pop("otel.status_description", None)
    if error not in (False, "false", None):
        code, message = "ERROR", message or (None if error in (True, "true") else error)
    scope = first_value(tags, "otel.scope.name", "otel.library.name")
    return {"attributes": tags, "scope": scope, "status": {"code": code, "message": message}}


def _of_javascript(span: Fields) -> dict[str, Any]:
    times = {}
    for key, own in (("start_time", "startTime"), ("end_time", "endTime")):
        match span.take(own, object):
            case [int(seconds), int(nanoseconds)]:
                times[key] = seconds * 10**9 + nanoseconds
    parent = span.child("parentSpanContext").take("spanId", str)
    return {
        "context": span.take("spanContext", dict),
        "parent_id": parent,
        "scope": span.take("instrumentationScope", dict)
        or span.take("instrumentationLibrary", dict),
        **times,
        **span.rest(),
    }


def _of_phoenix(span: Fields) -> dict[str, Any]:
    """A row of `get_spans_dataframe()`, or a span of the REST API."""
    row = {key: value for key, value in span.data.items() if not _is_blank(value)}
    attributes: dict[str, Any] = {}
    if kind := row.pop("span_kind", None):
        attributes[_KIND] = kind
    if type(row.get("attributes")) is str:
        row["attributes"] = from_text(row["attributes"], row["attributes"])
    given = dict(Fields(row.pop("attributes", {}), span, "attributes").data)
    for key in [key for key in row if str(key).startswith(_PREFIX)]:
        given[key.removeprefix(_PREFIX)] = row.pop(key)
    for key, value in given.items():
        _flatten(key, value, attributes)
    ids = {key: row.pop(f"context.{key}", None) for key in ("trace_id", "span_id")}
    times = {key: to_time(row.pop(key, None)) for key in ("start_time", "end_time")}
    status = {"code": row.pop("status_code", None), "message": row.pop("status_message", None)}
    return {
        **ids,
        **{key: time.isoformat() for key, time in times.items() if time},
        "status": status,
        **row,
        "attributes": attributes,
    }


def _is_blank(value: Any) -> bool:
    return value is None or value == "" or (type(value) is float and math.isnan(value))


def _flatten(key: str, value: Any, into: dict[str, Any]) -> None:
    """Phoenix nests what the instrumentation sent as `llm.input_messages.0.message.role`."""
    is_whole = str(key).endswith(("metadata", ".value", "parameters", "json_schema", ".arguments"))
    if type(value) is dict and not is_whole:
        for inner, item in value.items():
            _flatten(f"{key}.{inner}", item, into)
    elif type(value) is list and not is_whole and value and all(type(v) is dict for v in value):
        for index, item in enumerate(value):
            _flatten(f"{key}.{index}", item, into)
    elif value is not None:
        into[key] = value
