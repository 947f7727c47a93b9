"""The OpenTelemetry SDK's own objects, as the data that an export would hold."""

from typing import Any

from dragoman.toolkit import require


def unpack(value: Any) -> Any:
    if hasattr(value, "ListFields"):  # An OTLP request, as a protobuf message.
        return require("google.protobuf.json_format", "protobuf").MessageToDict(value)
    if not hasattr(value, "dropped_attributes") or not hasattr(value, "get_span_context"):
        return NotImplemented
    ids, scope = value.get_span_context(), value.instrumentation_scope
    return {
        "name": value.name,
        "trace_id": f"{ids.trace_id:032x}" if ids else "",
        "span_id": f"{ids.span_id:016x}" if ids else "",
        "parent_span_id": f"{value.parent.span_id:016x}" if value.parent else None,
        "start_time": value.start_time,
        "end_time": value.end_time,
        "scope": {"name": scope.name if scope else None},
        "status": {"code": value.status.status_code.name, "message": value.status.description},
        "attributes": dict(value.attributes or {}),
        "dropped_attributes_count": value.dropped_attributes,
        "events": [
            {"name": event.name, "attributes": dict(event.attributes or {})}
            for event in value.events
        ],
    }
