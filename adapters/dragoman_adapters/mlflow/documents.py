"""Maps the spans of MLflow's traces to steps."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext, Usage
from dragoman.toolkit import Fields, class_names, first_value, from_text, without_nulls

from ..traces.platforms import Step, amount, count, first_text, nanoseconds, object_of, read_steps

_KINDS: dict[str, Any] = {"CHAT_MODEL": "model", "LLM": "model", "TOOL": "tool", "AGENT": "agent"}
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=")


def unpack(value: Any) -> Any:
    return value.to_dict() if "Trace" in class_names(value) else NotImplemented


def read_traces(data: Any, context: ReadContext) -> Iterator[Conversation]:
    steps = []
    for trace in context.each(data):
        info = without_nulls(trace.need("info", dict))
        spans = trace.child("data").each("spans")
        resource = info | trace.rest()
        steps += [_step(span, resource, context) for span in spans]
    return read_steps(steps, context)


def _step(fields: Fields, info: dict[str, Any], context: ReadContext) -> Step:
    """MLflow 2 has other names for ids, times and the status."""
    span = fields.data
    attributes = {
        key: from_text(value, value) if type(value) is str else value
        for key, value in without_nulls(fields.take("attributes", dict) or {}).items()
    }
    metadata = object_of(first_value(info, "trace_metadata", "request_metadata"))
    type_ = first_text(attributes.get("mlflow.spanType"))
    status = object_of(span.get("status"))
    has_failed = "ERROR" in first_text(status.get("code"), span.get("status_code"))
    usage = object_of(attributes.get("mlflow.chat.tokenUsage"))
    return Step(
        _KINDS.get(type_, "other"),
        context=context,
        name=first_text(span.get("name")),
        trace=first_text(info.get("trace_id"), info.get("request_id")),
        id=_id(span.get("span_id"), object_of(span.get("context")).get("span_id")),
        parent=_id(span.get("parent_span_id"), span.get("parent_id")),
        start=nanoseconds(first_value(span, "start_time_unix_nano", "start_time")),
        end=nanoseconds(first_value(span, "end_time_unix_nano", "end_time")),
        error=first_text(status.get("message"), span.get("status_message")) if has_failed else None,
        session=first_text(metadata.get("mlflow.trace.session"), attributes.get("session.id")),
        agent_name=first_text(object_of(attributes.get("metadata")).get("lc_agent_name")),
        given=attributes.pop("mlflow.spanInputs", None),
        returned=attributes.pop("mlflow.spanOutputs", None),
        is_retriever=type_ == "RETRIEVER",
        model=first_text(attributes.get("mlflow.llm.model")),
        usage=Usage(
            count(usage.get("input_tokens")),
            output_tokens=count(usage.get("output_tokens")),
            cached_tokens=count(usage.get("cache_read_input_tokens")),
            cache_write_tokens=count(usage.get("cache_creation_input_tokens")),
            cost=amount(object_of(attributes.get("mlflow.llm.cost")).get("total_cost")),
        ),
        definitions=attributes.get("mlflow.chat.tools"),
        call_id=first_text(attributes.get("tool_call_id")),
        columns={"user_id": first_text(metadata.get("mlflow.trace.user"))},
        extra=fields.rest() | {"attributes": attributes},
        resource=info,
    )


def _id(*values: Any) -> str:
    """A span's id in hex, as MLflow's UI and API show it."""
    id = first_text(*values)
    return base64.b64decode(id).hex() if _BASE64_ID.fullmatch(id) else id.removeprefix("0x")
