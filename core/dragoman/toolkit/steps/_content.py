"""Steps on what a message may hold."""

from collections.abc import Collection, Sequence

from ..._contract.adapter import Step
from ..._contract.write_context import WriteContext
from ..._model.messages import VISIBLE, Conversation, HumanMessage, Message, ToolMessage
from ..._model.parts import Media, Part, Text
from .._media import contradicting_type, media_kind
from ._edit import with_changes, with_messages, with_parts

_MOVED = "The result's media is in the next user message."


def true_media_types() -> Step:
    """Give inline media the type that its bytes show, where they contradict the declared one."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        if Media not in context.kinds(conversation):
            return conversation

        def retyped(part: Part) -> Part:
            if type(part) is Media and (shown := contradicting_type(part)):
                problem = f"this media is declared as {part.media_type}, but its bytes are {shown}"
                value = {"old": part.media_type, "new": shown}
                if context.fault("media-mistyped", problem, "declare it so", value, at=part):
                    return context.evolve(part, kind=media_kind(shown), media_type=shown)
            return part

        return with_parts(conversation, retyped, context)

    return step


def drop_unheld() -> Step:
    """Remove the parts that the adapter's `accepts` turns down. The core reports them.

    A writer may as well leave them behind. This step is for later ones that must see what will
    be left, as `drop_blank` must.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        accepts = context.adapter.accepts
        messages = conversation.messages
        thinned = {}
        for index in context.survey(conversation).rich:
            message = messages[index]
            for part in message.parts:
                if type(part) is not Text and not accepts(part, message, context):
                    kept = [
                        p for p in message.parts if type(p) is Text or accepts(p, message, context)
                    ]
                    thinned[index] = context.evolve(message, parts=kept)
                    break
        return with_changes(conversation, thinned, context)

    return step


def drop_emptied(*, keep_questions: Collection[str] = ()) -> Step:
    """Remove turns of which the target holds nothing, such as approvals. The core reports that.

    A turn that was empty in the source stays. In the shapes `keep_questions`, so does a user's turn
    of media alone: without it, an earlier answer would pass for the answer to that turn.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        kept: list[Message] = []
        for message in conversation.messages:
            if isinstance(message, ToolMessage) or not is_emptied(message, context):
                kept.append(message)
            else:
                context.take(message)
                context.omit(message, "name", "id", "usage", "model", "finish_reason")
        return with_messages(conversation, kept, context)

    def is_emptied(message: Message, context: WriteContext) -> bool:
        # Another format's blocks are gone before any step runs, which leaves a copy of the turn.
        has_lost = context.is_copy(message)
        is_question = isinstance(message, HumanMessage) and context.shape in keep_questions
        for part in message.parts:
            if isinstance(part, VISIBLE):
                if part.text:
                    return False
            elif context.adapter.accepts(part, message, context) or (
                is_question and isinstance(part, Media)
            ):
                return False
            else:
                has_lost = True
        return has_lost and not context.checking

    return step


def drop_blank(*, text: bool = True) -> Step:
    """Remove turns with nothing in them, and with `text` all text that is only white space.

    A result stays even if it is empty, since its call needs it. So does text with a signature.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        if not context.survey(conversation).blank:
            return conversation
        kept: list[Message] = []
        for message in conversation.messages:
            if text:
                for part in message.parts:
                    if isinstance(part, VISIBLE) and (not part.text or part.text.isspace()):
                        message = _without_blanks(message, context)
                        break
            if message.parts or isinstance(message, ToolMessage):
                kept.append(message)
            elif context.fault("empty-message", _EMPTY, "remove it", message.role, at=message):
                context.take(message)
                context.omit(message, "name", "id", "usage", "model", "finish_reason")
            else:
                kept.append(message)
        return with_messages(conversation, kept, context)

    return step


_EMPTY = "this turn holds nothing that can be sent"


def _without_blanks(message: Message, context: WriteContext) -> Message:
    parts: list[Part] = []
    for index, part in enumerate(message.parts):
        if isinstance(part, VISIBLE) and not part.text.strip() and part.signature is None:
            # An empty result is spelt so in most formats, and is nothing to report.
            is_empty_result = not part.text and isinstance(message, ToolMessage)
            before = parts[-1] if parts and part.text and message.role == "assistant" else None
            joins = _is_inside_text(before, message.parts[index + 1 :])
            problem = "this text is blank"
            remedy = "join it to the text before" if joins else "remove it"
            if is_empty_result or context.fault("blank-text", problem, remedy, part, at=part):
                context.discard(part)
                if joins and isinstance(before, Text):
                    parts[-1] = context.evolve(before, text=before.text + part.text)
                continue
        parts.append(part)
    return context.evolve(message, parts=parts)


def _is_inside_text(before: Part | None, rest: tuple[Part, ...]) -> bool:
    """White space between two pieces of a model's text, such as cited ones, keeps words apart."""
    if not isinstance(before, Text) or before.signature:
        return False
    after = next((part for part in rest if not isinstance(part, Text) or part.text.strip()), None)
    return isinstance(after, Text)


def move_result_media() -> Step:
    """Move media that the adapter `accepts` from a user, but not in a result, to a user turn.

    That turn comes after the last result in the row, so that calls and results stay together.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        if Media not in context.kinds(conversation):
            return conversation
        messages: list[Message] = []
        moved: list[Part] = []
        for message in conversation.messages:
            if isinstance(message, ToolMessage):
                if any(type(part) is Media for part in message.parts):
                    message = _without_media(message, moved, context)
            elif moved:
                messages.append(HumanMessage(moved))
                moved = []
            messages.append(message)
        if moved:
            messages.append(HumanMessage(moved))
        return with_messages(conversation, messages, context)

    return step


def _without_media(result: Message, moved: list[Part], context: WriteContext) -> Message:
    accepts, user = context.adapter.accepts, HumanMessage()
    problem, remedy = "a result can't hold this media", "move it to a user turn after the results"
    kept: list[Part] = []
    for part in result.parts:
        if (
            isinstance(part, Media)
            and not accepts(part, result, context)
            and accepts(part, user, context)
            and context.fault("media-misplaced", problem, remedy, part.kind, at=part)
        ):
            moved.append(part)
        else:
            kept.append(part)
    if len(kept) == len(result.parts):
        return result
    return context.evolve(result, parts=kept if _has_text(kept) else [*kept, _MOVED])


def _has_text(parts: Sequence[Part]) -> bool:
    return any(isinstance(part, VISIBLE) and part.text.strip() for part in parts)
