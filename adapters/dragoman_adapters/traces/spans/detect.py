"""Recognises every form of export."""

from typing import Any

from dragoman import Sample
from dragoman.toolkit import (
    from_text,
)

RESOURCES = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
OTLP = frozenset({*RESOURCES, *SCOPES, "resourceMetrics"}) - {"batches"}
SPAN_IDS = ("spanId", "span_id")
# Keys of spans that `backends` respells. Zipkin's have only `id` and `traceId`.
BACKEND_KEYS = frozenset({"spanID", "spanContext", "context.span_id", "span_kind", "id"})
# What every instrumented span has, and a conversation saved as attributes has not.
_OPERATIONS = frozenset({"gen_ai.operation.name", "openinference.span.kind", "ai.operationId"})
INFERENCE_KEYS = frozenset(
    {"openinference.span.kind"}
    | {f"llm.{side}_messages.0.message.role" for side in ("input", "output")}
)
_ATTRIBUTES = INFERENCE_KEYS | frozenset(
    """ai.operationId
    gen_ai.operation.name gen_ai.input.messages gen_ai.output.messages gen_ai.system
    gen_ai.system_instructions gen_ai.prompt gen_ai.prompt.0.role gen_ai.prompt.0.content
    gen_ai.completion.0.role gen_ai.completion.0.content""".split()
)
_HOLDERS = "batches spans attributes context data spanID traceId context.span_id".split()
EXPORT_KEYS = OTLP | _ATTRIBUTES | {*SPAN_IDS, *_HOLDERS}


def is_piece(record: dict[str, Any]) -> bool:
    """Whether this is a batch or a span, and so may be only a part of a run."""
    if not OTLP.isdisjoint(record) or not _OPERATIONS.isdisjoint(record):
        return any(record.get(key) is not None for key in OTLP | _OPERATIONS)
    if _is_backends(record):
        return True
    context = record.get("context") or record.get("spanContext")
    ids = context if type(context) is dict else record
    if ids.get("span_id") is None and ids.get("spanId") is None:
        return False
    return "attributes" in record or ("name" in record and "startTimeUnixNano" in record)


def _is_backends(record: dict[str, Any]) -> bool:
    """Whether this is a span of Jaeger's, Phoenix's or Zipkin's."""
    if record.get("spanID") is not None or record.get("context.span_id") is not None:
        return True
    is_tagged = type(record.get("tags")) is dict or type(record.get("localEndpoint")) is dict
    return is_tagged and record.get("traceId") is not None and record.get("id") is not None


def is_page(record: dict[str, Any]) -> bool:
    """Whether this is an answer of Jaeger's API or of Phoenix's."""
    match record.get("data"):
        case [{"traceID": str(), "spans": list()} | {"span_kind": str(), "context": dict()}, *_]:
            return True
    return False


def is_export(sample: Sample) -> bool:
    keys = sample.keys
    if not keys:  # What `to_json()` gives is text.
        first = sample.data[0] if type(sample.data) is list and sample.data else None
        if type(first) is list:  # Zipkin's API gives a list of spans for each trace.
            return bool(first) and type(first[0]) is dict and _is_backends(first[0])
        span = from_text(first) if type(first) is str and '"span_id"' in first else None
        return type(span) is dict and is_piece(span)
    if not keys.isdisjoint(OTLP) or not keys.isdisjoint(_OPERATIONS):
        return keys != {"resourceMetrics"}
    if "batches" in sample.top:
        return not sample.inner("batches").keys.isdisjoint(SCOPES)
    if "data" in keys and any(map(is_page, sample.items)):
        return True
    spans = (
        sample.inner("spans") if "traceID" in keys and "spans" in keys else sample.history("spans")
    )
    if not spans.keys.isdisjoint(BACKEND_KEYS) and any(map(_is_backends, spans.items)):
        return True
    if "attributes" not in spans.keys:
        return not sample.top.isdisjoint(_ATTRIBUTES)
    return any(map(is_piece, spans.items)) or bool(spans.inner("attributes").keys & _ATTRIBUTES)


def has_attribute(data: Any, keys: frozenset[str]) -> bool:
    """Whether any span of an export has one of `keys`. It takes the export unchecked."""
    if type(data) is list:
        return any(has_attribute(item, keys) for item in data)
    if type(data) is str:
        return any(f'"{key}":' in data for key in keys)
    if type(data) is not dict:
        return False
    if data.get("span_kind") or any(data.get(f"attributes.{key}") for key in keys):  # Phoenix's.
        return keys == INFERENCE_KEYS
    given = data.get("attributes") or data.get("tags") or data
    if type(given) is list:
        return any(type(pair) is dict and str(pair.get("key")) in keys for pair in given)
    if type(given) is dict and any(given.get(key) is not None for key in keys):
        return True
    return any(has_attribute(data.get(key), keys) for key in (*RESOURCES, *SCOPES, "spans", "data"))
