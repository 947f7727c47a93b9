"""What the Messages API takes."""

from collections.abc import Sequence

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import hints_of, steps

from ..common import issuer_of
from ..common.block_turns import rules
from ..common.block_turns.caching import to_cache_controls
from ..common.block_turns.settings import fit_answer, fit_choice, fit_thinking, no_effort
from .blocks import server_type, takes_reasoning
from .detect import ISSUER
from .media import takes_media
from .settings import SETTINGS

# OpenAI's blocks, which end up in Anthropic's requests by mistake. A block may also lack a type.
_FOREIGN_TYPES = (
    None,
    "image_url",
    "input_audio",
    "file",
    "input_text",
    "input_image",
    "output_text",
)
_NAME = "a-zA-Z0-9_-"

_pair = steps.pair_results()
_pair_in_thread = steps.pair_results(orphans="keep")


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, ToolCall):
        return message.role == "assistant"
    if isinstance(part, Text | Refusal):
        return True
    if isinstance(part, Unknown):
        is_typed = type(part.data) is dict and part.data.get("type") not in _FOREIGN_TYPES
        return part.format == context.format and is_typed
    if isinstance(part, Media):
        return message.role in ("user", "tool") and takes_media(part, context)
    if message.role != "assistant":
        return False
    if isinstance(part, Reasoning):
        return takes_reasoning(part, context)
    return server_type(part, context) is not None


def issuer(conversation: Conversation) -> str:
    """The model's maker. Google and OpenAI serve this API only where the input shows it."""
    given = str(hints_of(conversation, "anthropic").get("issuer", ISSUER))
    maker = issuer_of(conversation.settings and conversation.settings.model, given)
    return given if maker in ("google", "openai") else maker


def results_follow_calls(conversation: Conversation, context: WriteContext) -> Conversation:
    """Results follow their calls, with three allowances for the format's own requests.

    The service joins assistant turns in a row, a `running` call takes further results, and the
    calls of a thread that is continued are on the server.
    """
    if not context.native:
        return _pair(conversation, context)
    messages: list[Message] = []
    running: set[str | None] = set()
    called = {p.id for m in conversation.messages for p in m.parts if isinstance(p, ToolCall)}
    hidden: dict[int, Message] = {}
    joined: dict[int, list[Part]] = {}
    for message in conversation.messages:
        if isinstance(message, ToolMessage):
            is_further = message.tool_call_id in running
            running.discard(message.tool_call_id)
            if context.hints(message).get("running") and message.tool_call_id in called:
                running.add(message.tool_call_id)
            if is_further:
                messages.append(HumanMessage())
                hidden[id(messages[-1])] = message
                continue
        elif context.checking and messages and messages[-1].role == message.role == "assistant":
            joined.setdefault(len(messages) - 1, []).extend(message.parts)
            continue
        messages.append(message)
    for index, parts in joined.items():
        messages[index] = context.evolve(messages[index], parts=(*messages[index].parts, *parts))
    step = _pair_in_thread if context.hints(conversation).get("continues") else _pair
    paired = step(context.evolve(conversation, messages=messages), context)
    return context.evolve(paired, messages=[hidden.get(id(m), m) for m in paired.messages])


def no_blanks(conversation: Conversation, context: WriteContext) -> Conversation:
    """A final assistant turn may be empty."""
    messages = conversation.messages
    if (
        context.checking
        and messages
        and messages[-1].role == "assistant"
        and not messages[-1].parts
    ):
        conversation = context.evolve(conversation, messages=messages[:-1])
    return rules.no_blanks(conversation, context)


def server_tools(conversation: Conversation, context: WriteContext) -> Conversation:
    """A server call has its result before the user speaks again, and precedes other calls."""
    if context.kinds(conversation).isdisjoint((ServerToolCall, ServerToolResult)):
        return conversation
    messages = conversation.messages
    turns = {
        index: message
        for index, message in enumerate(messages)
        for part in message.parts
        if isinstance(part, ServerToolCall | ServerToolResult)
    }
    if not turns:
        return conversation
    removed = set() if context.hints(conversation).get("continues") else _halves(messages, context)
    mended = list(messages)
    for index, message in turns.items():
        parts = [part for part in message.parts if id(part) not in removed]
        mended[index] = context.evolve(message, parts=_calls_last(parts, context))
    return context.evolve(conversation, messages=mended)


def _halves(messages: Sequence[Message], context: WriteContext) -> set[int]:
    waiting: dict[str | None, Part] = {}
    halves: list[tuple[Part, str]] = []
    last_spoken = max(
        (i for i, m in enumerate(messages) if isinstance(m, HumanMessage)), default=-1
    )
    pending: set[str | None] = set()
    for index, message in enumerate(messages):
        for part in message.parts:
            if isinstance(part, ServerToolCall):
                waiting[part.id] = part
                if index > last_spoken:
                    pending.add(part.id)
            elif isinstance(part, ServerToolResult) and not waiting.pop(part.tool_call_id, None):
                halves.append((part, f"the result {part.tool_call_id!r} answers no server call"))
    for key, call in waiting.items():
        if key not in pending:
            halves.append((call, f"the server call {key!r} has no result"))
    return {
        id(part)
        for part, problem in halves
        if context.fault("server-tool-unpaired", problem, "remove it", part, at=part, invasive=True)
    }


def _calls_last(parts: list[Part], context: WriteContext) -> list[Part]:
    served = (i for i, p in enumerate(parts) if isinstance(p, ServerToolCall | ServerToolResult))
    end = max(served, default=-1) + 1
    early = [part for part in parts[:end] if isinstance(part, ToolCall)]
    problem, remedy = "a server tool's blocks follow this call", "move the call after them"
    if early and context.fault("call-misplaced", problem, remedy, early[0].id, at=early[0]):
        return [*(p for p in parts[:end] if not isinstance(p, ToolCall)), *early, *parts[end:]]
    return parts


def no_trailing_space(conversation: Conversation, context: WriteContext) -> Conversation:
    """The model goes on from a final assistant turn, which may not end in white space."""
    last = conversation.messages[-1] if conversation.messages else None
    text = last.parts[-1] if isinstance(last, AIMessage) and last.parts else None
    if last is None or not isinstance(text, Text) or not text.text[-1:].isspace():
        return conversation
    problem = "the final assistant turn ends in white space"
    kept = text.text.rstrip()
    if not context.fault("trailing-space", problem, "remove that", text.text[len(kept) :], at=text):
        return conversation
    last = context.evolve(last, parts=(*last.parts[:-1], context.evolve(text, text=kept)))
    return context.evolve(conversation, messages=(*conversation.messages[:-1], last))


def cache_controls(conversation: Conversation, context: WriteContext) -> Conversation:
    is_converse = conversation.source in ("bedrock", "strands")
    return to_cache_controls(conversation, context) if is_converse else conversation


STEPS = (
    steps.true_media_types(),
    rules.known_roles,
    rules.place_system,
    results_follow_calls,
    rules.drop_refused,
    server_tools,
    no_blanks,
    no_trailing_space,
    fit_choice,
    no_effort,
    SETTINGS,
    fit_thinking,
    fit_answer,
    steps.user_first(always=False),
    steps.call_ids(_NAME, unique=True),
    steps.property_keys("a-zA-Z0-9_.-", max_length=64),
    steps.root_unions(),
    steps.tool_names(_NAME, max_length=128),
    cache_controls,
)
