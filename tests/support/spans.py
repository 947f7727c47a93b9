"""Builds spans, and the forms that they are exported in."""

import json


def span(id, attributes, *, trace=1, parent=None, at=None, took=0.5, name="chat", **more):
    """A flat span that starts at second `at`, or else at second `id`."""
    start = int((id if at is None else at) * 1e9)
    return {
        "name": name,
        "trace_id": f"{trace:032x}",
        "span_id": f"{id:016x}",
        "parent_span_id": parent and f"{parent:016x}",
        "start_time": start,
        "end_time": start + int(took * 1e9),
        "attributes": attributes,
        **more,
    }


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def calling(id, name="count_stock", **arguments):
    call = {"type": "tool_call", "id": id, "name": name, "arguments": arguments}
    return {"role": "assistant", "parts": [call]}


def result(id, response):
    return {
        "role": "tool",
        "parts": [{"type": "tool_call_response", "id": id, "response": response}],
    }


def genai(request, *replies):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(request),
        "gen_ai.output.messages": json.dumps(replies),
    }


def flattened(request, *replies):
    """The same messages as `genai` takes, in OpenInference's keys."""
    attributes = {"openinference.span.kind": "LLM"}
    for side, messages in (("input", request), ("output", replies)):
        for index, message in enumerate(messages):
            fields = {"role": message["role"]}
            for n, part in enumerate(message["parts"]):
                if part["type"] == "tool_call":
                    lead = f"tool_calls.{n}.tool_call"
                    fields[f"{lead}.id"] = part["id"]
                    fields[f"{lead}.function.name"] = part["name"]
                    fields[f"{lead}.function.arguments"] = json.dumps(part["arguments"])
                elif part["type"] == "text":
                    fields["content"] = part["content"]
                else:
                    fields |= {"tool_call_id": part["id"], "content": part["response"]}
            for key, value in fields.items():
                attributes[f"llm.{side}_messages.{index}.message.{key}"] = value
    return attributes


def calls_for(history, convention=genai):
    """The attributes of each model call of a run: one for each of the model's turns."""
    return [
        convention(history[:index], message)
        for index, message in enumerate(history)
        if message["role"] == "assistant"
    ]


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [typed(item) for item in value]}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": typed(value)} for key, value in attributes.items()]


def otlp(spans):
    """Flat spans as one OTLP document."""
    listed = [
        {
            "traceId": span["trace_id"],
            "spanId": span["span_id"],
            "parentSpanId": span["parent_span_id"] or "",
            "name": span["name"],
            "startTimeUnixNano": str(span["start_time"]),
            "endTimeUnixNano": str(span["end_time"]),
            "attributes": pairs(span["attributes"]),
        }
        for span in spans
    ]
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": "shop"}, "spans": listed}]}]}


def outline(conversation):
    """Each turn as its text, or as the names of its calls."""
    return [
        m.text or [call.name for call in getattr(m, "tool_calls", ())]
        for m in conversation.messages
    ]


def codes(conversation):
    return [notice.code for notice in conversation.notices]
