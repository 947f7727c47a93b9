"""Finds the tools that a framework offers a model only to get structured output."""

import re
from typing import Any

from dragoman.toolkit import parse_if_text

from ..answers import FINAL_ANSWER
from .calls import Call

_PARAMETERS = "model_request_parameters"
_ANY_AGENT = "gen_ai.output"
_PYDANTIC_NAME = re.compile(r"final_result(_|$)")
_PYDANTIC_DESCRIPTION = "The final response which ends this conversation"
_SMOLAGENTS_TOOL = (FINAL_ANSWER, "Provides a final answer to the given problem.")


def declared_output_tools(attributes: dict[str, Any]) -> set[str]:
    """The output tools that a span of pydantic-ai's lists."""
    match parse_if_text(attributes.get(_PARAMETERS)):
        case {"output_tools": list(tools)}:
            return {str(tool.get("name")) for tool in tools if type(tool) is dict}
    return set()


def output_tools(call: Call) -> set[str]:
    """The declared output tools, and those that a framework's usual name or description shows."""
    data = call.span.attributes.data
    names = declared_output_tools(data)
    if "smolagents" in call.scope or _ANY_AGENT in data:
        names.add(FINAL_ANSWER)
    is_pydantic = call.scope == "pydantic-ai" or "pydantic_ai.all_messages" in data
    is_unlisted = is_pydantic and _PARAMETERS not in data
    for tool in call.tools:
        is_described = (tool.description or "").endswith(_PYDANTIC_DESCRIPTION)
        is_final_result = (is_unlisted or is_described) and _PYDANTIC_NAME.match(tool.name)
        if is_final_result or (tool.name, tool.description) == _SMOLAGENTS_TOOL:
            names.add(tool.name)
    return names
