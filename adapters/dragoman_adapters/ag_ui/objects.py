"""The framework's live objects, both ways."""

from typing import Any

import dragoman
from dragoman import WriteContext
from dragoman.toolkit import require, unpack_model


def unpack(value: Any) -> Any:
    return unpack_model(value, by_alias=True)


def build(data: Any, context: WriteContext) -> Any:
    core = require("ag_ui.core", "ag-ui-protocol")
    if context.shape == "stream":
        events = require("pydantic", "ag-ui-protocol").TypeAdapter(list[core.Event])  # type: ignore[name-defined]
        return events.validate_python(data)
    if context.shape == "messages":
        return core.MessagesSnapshotEvent(messages=data).messages
    if not {"threadId", "thread_id"} & data.keys() or not {"runId", "run_id"} & data.keys():
        raise dragoman.OptionError("a RunAgentInput needs the options thread_id and run_id")
    return core.RunAgentInput.model_validate(data)
