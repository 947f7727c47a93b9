"""Records for supervised fine-tuning and preference pairs.

The keys are those of `FineTuneChatRequestInput` and `FineTunePreferenceRequestInput` in OpenAI's
API specification.
"""

from typing import Any

from dragoman import WriteContext

from ..common.fine_tuning import only_keys
from .reasoning import REASONING_KEYS

_RECORD_KEYS = frozenset({"messages", "tools", "functions", "parallel_tool_calls"})
_MESSAGE_KEYS = frozenset(
    "role content name refusal tool_calls tool_call_id function_call weight".split()
)
_CALL_KEYS = ("id", "type", "function", "custom")


def write_record(request: dict[str, Any], context: WriteContext) -> dict[str, Any]:
    record = only_keys(request, _RECORD_KEYS, context)
    record["messages"] = [_message(message, context) for message in record["messages"]]
    if context.shape == "training":
        return record
    *record["messages"], chosen, rejected = record["messages"]
    for answer in (chosen, rejected):
        answer.pop("weight", None)  # Its place in the pair says the same.
    return {"input": record, "preferred_output": [chosen], "non_preferred_output": [rejected]}


def _message(message: dict[str, Any], context: WriteContext) -> dict[str, Any]:
    wanted = context.options.get("reasoning", "")
    for key in REASONING_KEYS:
        if key != wanted and (thought := message.pop(key, None)):
            text = f"a training record has no {key}; for another vendor, set the option 'reasoning'"
            context.note("content", "reasoning-dropped", text, thought)
    if message["role"] == "developer":
        message["role"] = "system"
        text = "a training record has no role 'developer'; it is system text there"
        context.note("change", "role-changed", text, "developer")
    if calls := message.get("tool_calls"):
        message["tool_calls"] = [only_keys(call, _CALL_KEYS, context) for call in calls]
    return only_keys(message, _MESSAGE_KEYS | {wanted}, context)
