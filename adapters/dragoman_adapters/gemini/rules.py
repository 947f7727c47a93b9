"""Gemini's rules. The service takes more than is safe to write, so some only apply to writing."""

from itertools import pairwise

from dragoman import (
    Adapter,
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import media_bytes, media_type_of, steps, with_messages

from ..common import REQUEST_SHAPES
from ..common.fine_tuning import TrainingRecord, by_shape, opens_with_user, results_or_end
from .blocks import VIDEO_SITES, is_uploaded, kind_read, takes_media
from .chunks import stand_apart
from .settings import SETTINGS, one_way_to_think
from .signatures import calls_signed, ids_unpacked, signatures_in_place

_IN_RESULTS = frozenset({"image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain"})
_USUAL_TYPES = {
    "image": "image/jpeg",
    "audio": "audio/mpeg",
    "video": "video/mp4",
    "document": "application/pdf",
}
_PAIRED, _PAIRED_IN_ORDER = steps.pair_results(), steps.pair_results(in_call_order=True)
_PAIRED_AFTER_CACHE = steps.pair_results(orphans="keep")
_NO_EMPTY_TURNS, _NO_BLANKS = steps.drop_blank(text=False), steps.drop_blank()
_ANY_TURN, _USER_FIRST = steps.user_first(always=False), steps.user_first()
_USER_BEFORE_CALLS = opens_with_user(always=False)


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, ToolCall):
        return message.role == "assistant"
    if isinstance(part, Reasoning):
        has_body = bool(part.text or part.signature)
        return context.format in part.extras or (has_body and message.role == "assistant")
    if isinstance(part, ServerToolCall | ServerToolResult):
        return kind_read(part) is not None
    if not isinstance(part, Media):
        return Adapter.accepts(context.adapter, part, message, context)
    if isinstance(message, ToolMessage):
        fits = kind_read(part) or (part.data is not None and media_type_of(part) in _IN_RESULTS)
        return bool(fits and context.options.get("result_media", True))
    if isinstance(message, SystemMessage):
        return context.format in part.extras
    return takes_media(part)


def own_roles(conversation: Conversation, context: WriteContext) -> Conversation:
    """Roles are `user` and `model`. Only Gemini's own can have others, and the writer mends it."""
    for message in conversation.messages:
        if context.format not in message.extras:
            continue
        hints = context.hints(message)
        if not (role := hints.get("role")) or hints.get("joined") or type(message) is Message:
            continue
        wanted = "model" if isinstance(message, AIMessage) else "user"
        if isinstance(message, SystemMessage):
            problem, remedy = "system text is among the contents", "move it to systemInstruction"
            context.fault("system-misplaced", problem, remedy, message, at=message)
        elif role.lower() != wanted:
            problem = f"this content can't have the role {role!r}"
            context.fault("role-changed", problem, f"make it {wanted!r}", role, at=message)
    return conversation


def paired(conversation: Conversation, context: WriteContext) -> Conversation:
    """Without ids results pair by position. The wrong order misleads, but isn't refused."""
    if context.shape in REQUEST_SHAPES and context.hints(conversation).get("cached"):
        opening = next((m for m in conversation.messages if m.role != "system"), None)
        if isinstance(opening, ToolMessage):  # Its call is in the cache.
            return _PAIRED_AFTER_CACHE(conversation, context)
    return (_PAIRED if context.checking else _PAIRED_IN_ORDER)(conversation, context)


def results_in_one_turn(conversation: Conversation, context: WriteContext) -> Conversation:
    """A turn's calls are answered by one content. The writer mends it."""
    if context.native:
        messages = conversation.messages
        for before, result in pairwise(messages):
            if isinstance(before, ToolMessage) and context.hints(result).get("apart"):
                problem = "the results of one turn's calls are in several contents"
                context.fault("result-misplaced", problem, "join them", result.name, at=result)
    return conversation


def results_named(conversation: Conversation, context: WriteContext) -> Conversation:
    """A result has the name of its call."""
    messages = list(conversation.messages)
    for index, call in context.answered(conversation).items():
        result = messages[index]
        was_unnamed = context.format in result.extras and context.hints(result).get("no_name")
        old = None if was_unnamed else result.name or call.name
        if old != call.name and context.fault(
            "name-illegal",
            f"this result lacks the name of its call, {call.name!r}",
            "give it that",
            {"old": old, "new": call.name},
            at=result,
        ):
            messages[index] = context.evolve(result, name=call.name)
            context.take(result, "name")
    return with_messages(conversation, messages, context)


def data_decodes(conversation: Conversation, context: WriteContext) -> Conversation:
    """Inline data is base64. Nothing can mend what isn't, so it is only reported."""
    for message in conversation.messages if Media in context.kinds(conversation) else ():
        for part in message.parts:
            if isinstance(part, Media) and part.data is not None and media_bytes(part) is None:
                problem = f"this {part.kind}'s data isn't base64, so Gemini's SDK refuses it"
                context.note("problem", "not-base64", problem, part.data, at=part)
    return conversation


def media_typed(conversation: Conversation, context: WriteContext) -> Conversation:
    """Media has a `mimeType`. The service finds only that of its own files and of YouTube's."""
    if context.checking or Media not in context.kinds(conversation):
        return conversation
    messages = []
    for message in conversation.messages:
        parts = [_typed(p, context) if isinstance(p, Media) else p for p in message.parts]
        is_same = tuple(parts) == message.parts
        messages.append(message if is_same else context.evolve(message, parts=parts))
    return with_messages(conversation, messages, context)


def _typed(media: Media, context: WriteContext) -> Media:
    is_known = is_uploaded(media.file_id or media.url) or (media.url or "").startswith(VIDEO_SITES)
    if is_known or media_type_of(media):
        return media
    usual = _USUAL_TYPES[media.kind]
    problem, remedy = f"Gemini needs this {media.kind}'s media type", f"assume {usual}"
    if context.fault("media-type-missing", problem, remedy, media.url, at=media, invasive=True):
        return context.evolve(media, media_type=usual)
    return media


def no_blanks(conversation: Conversation, context: WriteContext) -> Conversation:
    """Empty `parts` are refused. Empty text has been refused, and has been accepted."""
    return (_NO_EMPTY_TURNS if context.checking else _NO_BLANKS)(conversation, context)


def calls_follow_user(conversation: Conversation, context: WriteContext) -> Conversation:
    """A turn with calls comes straight after the user's turn or after results."""
    if not context.checking:
        conversation = _joined(conversation, context)
    if context.shape == "training":
        return _USER_BEFORE_CALLS(conversation, context)
    opens_with_call = False
    for message in conversation.messages:
        if isinstance(message, HumanMessage | ToolMessage) or opens_with_call:
            break
        opens_with_call = isinstance(message, AIMessage) and bool(message.tool_calls)
    if opens_with_call and not context.hints(conversation).get("cached"):
        return _USER_FIRST(conversation, context)
    return _ANY_TURN(conversation, context)


def _joined(conversation: Conversation, context: WriteContext) -> Conversation:
    if (True, True) not in pairwise([isinstance(m, AIMessage) for m in conversation.messages]):
        return conversation
    problem, remedy = "calls follow this turn of the model's", "join it to the turn that has them"
    runs: list[list[Message]] = []
    takes_more = False
    for message in reversed(conversation.messages):
        if takes_more and isinstance(message, AIMessage):
            context.fault("turns-not-alternating", problem, remedy, message.role, at=message)
            context.take(message)
            runs[-1].append(message)
        else:
            runs.append([message])
            takes_more = isinstance(message, AIMessage) and bool(message.tool_calls)
    if len(runs) == len(conversation.messages):
        return conversation
    messages = [
        context.evolve(run[0], parts=[part for turn in reversed(run) for part in turn.parts])
        for run in reversed(runs)
    ]
    return context.evolve(conversation, messages=messages)


def texts_apart(conversation: Conversation, context: WriteContext) -> Conversation:
    """Gemini joins the model's texts in a row with nothing, so separate ones need a line break."""
    if context.native:
        return conversation
    messages = list(conversation.messages)
    problem, remedy = "this text would run into the one before", "put a line break between them"
    before: Part | None = None
    for index, message in enumerate(messages):
        if not isinstance(message, AIMessage):
            before = None
            continue
        parts = None
        for place, part in enumerate(message.parts):
            if isinstance(part, Text) and _runs_on(before, part, in_one_turn=place > 0):
                context.fault("texts-run-together", problem, remedy, part.text, at=part)
                parts = parts or list(message.parts)
                parts[place] = context.evolve(part, text="\n" + part.text)
            before = part
        if parts:
            messages[index] = context.evolve(message, parts=parts)
    return with_messages(conversation, messages, context)


def _runs_on(before: Part | None, text: Text, *, in_one_turn: bool) -> bool:
    if not isinstance(before, Text) or text.signature or stand_apart(before, text):
        return False
    if in_one_turn:
        return AIMessage([before, text]).text != before.text + text.text
    return not (before.text[-1:].isspace() or text.text[:1].isspace())


STEPS = (
    ids_unpacked,
    # Vertex AI's "Prepare supervised fine-tuning data for Gemini models" has no weights.
    TrainingRecord(),
    steps.tolerated(steps.true_media_types()),
    steps.known_roles(),
    own_roles,
    steps.hoist_system(),
    results_named,
    by_shape(paired, results_or_end(in_call_order=True)),
    results_in_one_turn,
    steps.move_result_media(),
    signatures_in_place,
    steps.drop_unheld(),
    data_decodes,
    media_typed,
    no_blanks,
    calls_follow_user,
    texts_apart,
    by_shape(calls_signed),
    steps.tool_names("a-zA-Z0-9_.:-", max_length=128, first="a-zA-Z_"),
    one_way_to_think,
    steps.tolerated(steps.choice_among_tools()),
    SETTINGS,
)
