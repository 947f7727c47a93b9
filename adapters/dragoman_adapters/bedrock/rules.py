"""What Converse accepts, and its rules on turns."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from dragoman import (
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Step,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import hints_of, media_type_of, steps, with_messages

from ..common import REQUEST_SHAPES, is_continued, issuer_of
from ..common.block_turns import is_own
from ..common.block_turns import rules as shared
from ..common.block_turns.caching import to_cache_points
from ..common.block_turns.settings import fit_answer, fit_choice, fit_thinking, no_effort
from ..common.fine_tuning import TrainingRecord, by_shape, opens_with_user, results_or_end
from .detect import UNNAMED
from .media import legal_name, note_renaming, takes_media
from .reasoning import takes_reasoning
from .settings import SETTINGS, claudes_own, is_for_claude, no_calls

_LIMITS = {"image": 20, "document": 5}
# Reports disagree on underscores, so a check passes them.
_TOLERATED_NAME = re.compile(r"(?!.*  )[A-Za-z0-9()\[\] _-]{1,200}").fullmatch

_alternate = steps.alternate()
_user_first = steps.user_first()
_any_turn = steps.user_first(always=False)


def issuer(conversation: Conversation) -> str | None:
    """The model's maker, where its name shows that and no signature came without a name."""
    given = str(hints_of(conversation, "bedrock").get("issuer", UNNAMED))
    maker = issuer_of(conversation.settings and conversation.settings.model, given)
    signers = {p.signature.issuer for m in conversation.messages for p in m.parts if p.signature}
    is_unnamed = UNNAMED in signers and maker not in signers
    return given if is_unnamed or maker in ("google", "openai") else maker


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Text | Refusal):
        return True
    if isinstance(part, Unknown):
        return (
            part.format == context.format and type(part.data) is dict and not part.data.get("type")
        )
    if isinstance(part, Media):
        is_placed = message.role == "user" or (message.role == "tool" and part.kind != "audio")
        is_guarded = context.hints(part).get("guarded", False)
        return (is_placed or is_guarded) and takes_media(part, context)
    if message.role != "assistant":
        return False
    if isinstance(part, Reasoning):
        return takes_reasoning(part, context)
    return isinstance(part, ToolCall) or context.hints(part).get("served", False)


def roles_alternate(conversation: Conversation, context: WriteContext) -> Conversation:
    """Results and the user's next words share one turn. The writer joins them."""
    if context.checking:  # No earlier step has removed what the writer will.
        turns = [message for message in conversation.messages if _is_turn(message, context)]
        conversation = with_messages(conversation, turns, context)
    messages = conversation.messages
    for before, message in pairwise(messages) if context.native else ():
        if context.hints(message).get("apart") and isinstance(before, HumanMessage | ToolMessage):
            problem, remedy = "this is a second 'user' turn in a row", "join it to the one before"
            context.fault("turns-not-alternating", problem, remedy, "user", at=message)
    return _alternate(conversation, context)


def _is_turn(message: Message, context: WriteContext) -> bool:
    """Whether a message of a native conversation is written where it stands."""
    if isinstance(message, SystemMessage):
        return bool(context.hints(message).get("inline"))
    if isinstance(message, ToolMessage) or not message.parts:
        return True
    return any(
        type(part) is Text
        or is_own(part, context)
        or context.adapter.accepts(part, message, context)
        for part in message.parts
    )


def user_opens(conversation: Conversation, context: WriteContext) -> Conversation:
    """Most models want the user's turn first. Some don't, so a check doesn't insist."""
    if is_continued(conversation, context):
        return conversation
    return (_any_turn if context.checking else _user_first)(conversation, context)


def errors_say_something(conversation: Conversation, context: WriteContext) -> Conversation:
    problem, remedy = "this failed result has no content", "add a stand-in"
    text = "The tool failed."
    filled = {
        index: context.evolve(message, parts=text)
        for index, message in enumerate(conversation.messages)
        if not message.parts
        and isinstance(message, ToolMessage)
        and message.is_error
        and context.fault("empty-error", problem, remedy, text, at=message, invasive=True)
    }
    return _replaced(conversation, filled, context)


def media_limits(conversation: Conversation, context: WriteContext) -> Conversation:
    """A turn holds only so many images and documents, and a document needs text beside it."""
    if Media not in context.kinds(conversation):
        return conversation
    changed: dict[int, Message] = {}
    for index, message in enumerate(conversation.messages):
        if not isinstance(message, HumanMessage) or all(type(p) is Text for p in message.parts):
            continue
        counts = Counter[str]()
        parts = [part for part in message.parts if not _is_surplus(part, counts, context)]
        if counts["document"] and not message.text.strip():
            problem, text = "a turn with a document needs text too", "(See the document.)"
            if context.fault(
                "document-needs-text", problem, "add a stand-in", text, at=message, invasive=True
            ):
                parts.append(Text(text))
        if tuple(parts) != message.parts:
            changed[index] = context.evolve(message, parts=parts)
    return _replaced(conversation, changed, context)


def _is_surplus(part: Part, counts: Counter[str], context: WriteContext) -> bool:
    if not isinstance(part, Media) or part.kind not in _LIMITS:
        return False
    counts[part.kind] += 1
    problem = f"a turn holds at most {_LIMITS[part.kind]} {part.kind}s"
    return counts[part.kind] > _LIMITS[part.kind] and context.fault(
        "too-much-media", problem, "remove this one", part.kind, at=part, invasive=True
    )


def document_names(conversation: Conversation, context: WriteContext) -> Conversation:
    """Every document has a plain name, and no two in a request have the same."""
    if Media not in context.kinds(conversation):
        return conversation
    documents = [
        (index, part)
        for index, message in enumerate(conversation.messages)
        for part in message.parts
        if isinstance(part, Media) and part.kind == "document"
    ]
    given = {part.filename for _, part in documents}
    used: set[str] = set()
    numbers = Counter[str]()
    renamed: dict[int, Part] = {}
    for _, part in documents:
        name = part.filename or ""
        if not context.hints(part).get("source") and context.checking:
            name = legal_name(name)  # It was added, and the writer names it.
        is_legal = _TOLERATED_NAME(name) if context.checking else name == legal_name(name)
        if not is_legal or name in used:
            stem = name = legal_name(name)
            while name in used or name in given:
                numbers[stem] += 1
                name = f"{stem[:190].rstrip()} ({numbers[stem] + 1})"
            if _rename(part, name, context):
                renamed[id(part)] = context.evolve(
                    part, filename=name, media_type=media_type_of(part)
                )
        used.add(name)
    changed = {
        index: context.evolve(message, parts=[renamed.get(id(p), p) for p in message.parts])
        for index in {index for index, part in documents if id(part) in renamed}
        for message in [conversation.messages[index]]
    }
    return _replaced(conversation, changed, context)


def _rename(document: Media, name: str, context: WriteContext) -> bool:
    if not context.native:
        note_renaming(document, name, context)
        return True
    problem = f"the document's name {document.filename!r} is illegal, or is used twice"
    value = {"old": document.filename, "new": name}
    return context.fault("name-illegal", problem, f"rewrite it as {name!r}", value, at=document)


def needs_tools(conversation: Conversation, context: WriteContext) -> Conversation:
    """A request with calls needs `toolConfig`. A bare list has no place for it, and passes."""
    hints = context.hints(conversation)
    if context.shape not in REQUEST_SHAPES or (context.checking and hints.get("bare")):
        return conversation
    has_others = hints.get("tool_places") or is_continued(conversation, context)
    return conversation if has_others else with_stand_in_tools(conversation, context)


def has_tools(conversation: Conversation, context: WriteContext) -> Conversation:
    """A model would learn from stand-in definitions, so a training record gets none."""
    if ToolCall in context.kinds(conversation) and not conversation.tools:
        context.note("problem", "tools-missing", "a record with calls needs the tools' definitions")
    return conversation


def with_stand_in_tools(conversation: Conversation, context: WriteContext) -> Conversation:
    if conversation.tools:
        return conversation
    called = [p.name for m in conversation.messages for p in m.parts if type(p) is ToolCall]
    names = list(dict.fromkeys(called))
    problem = "a history with calls needs tool definitions in toolConfig"
    remedy = "define the tools that were called, with open schemas"
    if not names or not context.fault("tools-missing", problem, remedy, names, invasive=True):
        return conversation
    tools = [Tool(name, parameters={"type": "object"}) for name in names]
    return context.evolve(conversation, tools=tools)


def cache_points(conversation: Conversation, context: WriteContext) -> Conversation:
    """Most other makers' models refuse them."""
    if context.native or not is_for_claude(conversation, context):
        return conversation
    return to_cache_points(conversation, context)


def _replaced(
    conversation: Conversation, changed: Mapping[int, Message], context: WriteContext
) -> Conversation:
    if not changed:
        return conversation
    messages = [changed.get(index, message) for index, message in enumerate(conversation.messages)]
    return context.evolve(conversation, messages=messages)


STEPS: tuple[Step, ...] = (
    # The user guide's "Prepare data for fine-tuning text-to-text models" has no weights.
    TrainingRecord(),
    steps.true_media_types(),
    shared.known_roles,
    shared.place_system,
    by_shape(steps.pair_results(), results_or_end()),
    steps.move_result_media(),
    shared.drop_refused,
    shared.no_blanks,
    by_shape(errors_say_something),
    roles_alternate,
    by_shape(user_opens, opens_with_user()),
    by_shape(media_limits),
    document_names,
    by_shape(needs_tools, has_tools),
    no_calls,
    fit_choice,
    claudes_own,
    no_effort,
    SETTINGS,
    fit_thinking,
    fit_answer,
    steps.call_ids("a-zA-Z0-9_.:-", max_length=64, unique=True),
    steps.tolerated(steps.property_keys("a-zA-Z0-9_.-", max_length=64)),
    steps.tolerated(steps.root_unions()),
    steps.tool_names("a-zA-Z0-9_-", max_length=64),
    by_shape(cache_points),
)
