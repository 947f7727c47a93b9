"""Requests and their tool definitions, both ways."""

from dragoman import Conversation, Tool, WriteContext
from dragoman.toolkit import Fields

from .._issuers import issuer_of
from .._tool_lists import read_tools, with_tools
from .._turns.adapter import Block, TurnsAdapter
from .._turns.values import object_schema
from .blocks import ISSUER

# What the SDK's `messages.create` takes by name, or else `beta.messages.create`.
KEYWORDS = frozenset(
    """betas cache_control container diagnostics inference_geo max_tokens messages metadata model
    output_config service_tier speed stop_sequences stream system thinking tool_choice tools
    user_profile_id workspace_id""".split()
)
# A request's other keys are a dataset's columns.
SETTINGS = KEYWORDS | frozenset(
    """anthropic_beta anthropic_version billing_policy compaction context_management extra_body
    extra_headers extra_query fallback_credit_token fallbacks mcp_servers output_format resumption
    server_timeout_minutes temperature thread timeout top_k top_p""".split()
)


def read_request(request: Fields, adapter: TurnsAdapter) -> Conversation:
    request.need("messages", list)
    issuer = issuer_of(request.data.get("model"), ISSUER)
    messages = adapter._read_system(request) + adapter._read_history(
        request.each("messages"), issuer
    )
    tools, places = read_tools(request, _read_tool)
    metadata = request.columns(SETTINGS)
    thread = request.data.get("thread")
    is_continued = type(thread) is dict and thread.get("type") == "continue"
    extras = request.extras(
        tool_places=places,
        issuer=issuer if issuer != ISSUER else None,
        continues=is_continued,
        continued=is_continued,
    )
    return Conversation(messages, tools=tools, metadata=metadata, extras=extras)


def _read_tool(tool: Fields) -> Tool | None:
    """None for a tool that Anthropic defines, which has a type in place of a schema."""
    if tool.data.get("input_schema") is None:
        return None
    if tool.data.get("type") == "custom":
        tool.spelling("type")
    return Tool(
        tool.need("name", str),
        description=tool.take("description", str),
        parameters=tool.take("input_schema", dict),
        extras=tool.extras(),
    )


def write_request(
    conversation: Conversation, system: object, turns: list[Block], context: WriteContext
) -> Block:
    request = {"system": system, "messages": turns} if system else {"messages": turns}
    tools = [_write_tool(tool, context) for tool in conversation.tools]
    places = context.hints(conversation).get("tool_places", ())
    return with_tools(context.restore(conversation, request), tools, places)


def _write_tool(tool: Tool, context: WriteContext) -> Block:
    out: Block = {"name": tool.name}
    if tool.description is not None:
        out["description"] = tool.description
    return context.restore(tool, out | {"input_schema": object_schema(tool, context)})
