"""DeepEval's live objects, both ways."""

import re
from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import attributes, class_names, require

# For each list of an MCP server's: the class of its items, and the class of their results.
_MCP_CALLS = {
    "mcp_tools_called": ("MCPToolCall", "CallToolResult"),
    "mcp_resources_called": ("MCPResourceCall", "ReadResourceResult"),
    "mcp_prompts_called": ("MCPPromptCall", "GetPromptResult"),
}
_MCP_OFFERS = {
    "available_tools": "Tool",
    "available_resources": "Resource",
    "available_prompts": "Prompt",
}


def unpack(value: Any) -> Any:
    classes = class_names(value)
    if "EvaluationDataset" in classes:
        return value.test_cases or value.goldens
    if "RetrievedContextData" in classes:
        return value.model_dump()
    if "Audio" in classes:
        return {key: item for key, item in attributes(value).items() if not key.startswith("_")}
    return NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    classes = require("deepeval.test_case", "deepeval")
    if context.shape == "messages":
        return [classes.Turn(**_fields(turn, classes)) for turn in data]
    cls = classes.LLMTestCase if context.shape == "single-turn" else classes.ConversationalTestCase
    return cls(**_fields(data, classes))


def _fields(data: dict[str, Any], classes: Any) -> dict[str, Any]:
    """DeepEval's validators want objects in its lists, and look for them under snake_case keys."""
    fields = {}
    for key, value in data.items():
        if value is None:
            continue
        key = re.sub("[A-Z]", lambda match: "_" + match[0].lower(), key)
        if key == "turns":
            value = [classes.Turn(**_fields(turn, classes)) for turn in value]
        elif key in ("tools_called", "expected_tools"):
            value = [classes.ToolCall(**call) for call in value]
        elif key in _MCP_CALLS:
            cls, result = getattr(classes, _MCP_CALLS[key][0]), _mcp(_MCP_CALLS[key][1])
            value = [cls(**{**call, "result": result(call["result"])}) for call in value]
        elif key == "mcp_servers":
            value = [classes.MCPServer(**_offers(server)) for server in value]
        fields[key] = value
    return fields


def _offers(server: dict[str, Any]) -> dict[str, Any]:
    return server | {
        key: list(map(_mcp(name), server[key]))
        for key, name in _MCP_OFFERS.items()
        if server.get(key)
    }


def _mcp(name: str) -> Any:
    return getattr(require("mcp.types", "mcp"), name).model_validate
