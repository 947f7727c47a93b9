"""The notice for each thing that a writer can leave out."""

from .._model.notices import NoticeKind
from .._model.parts import (
    Media,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    Unknown,
)

LOST_PART: dict[type, tuple[str, str]] = {
    Text: ("text-dropped", "this text"),
    Refusal: ("text-dropped", "this refusal"),
    Reasoning: ("reasoning-dropped", "this reasoning"),
    Media: ("media-dropped", "this media"),
    ToolCall: ("call-dropped", "this tool call"),
    ServerToolCall: ("server-tool-dropped", "this call of a provider's own tool"),
    ServerToolResult: ("server-tool-dropped", "this result of a provider's own tool"),
    Unknown: ("unknown-dropped", "this block of another format"),
}

# For a field: the ability that covers it, and the notice for its loss.
FieldLoss = tuple[str, NoticeKind, str, str]
LOST_FIELD: dict[str, FieldLoss] = {
    "name": ("names", "detail", "name-dropped", "the name"),
    "id": ("ids", "detail", "id-dropped", "the message's id"),
    "time": ("time", "detail", "time-dropped", "the message's time"),
    "usage": ("usage", "detail", "usage-dropped", "the token counts"),
    "model": ("model", "detail", "model-dropped", "the model's name"),
    "finish_reason": ("finish-reason", "detail", "finish-reason-dropped", "the finish reason"),
    "is_error": ("tool-errors", "content", "error-flag-dropped", "the mark of a failed result"),
    "tool_call_id": ("call-ids", "detail", "id-dropped", "the call's id"),
    "citations": ("citations", "content", "citations-dropped", "the citations"),
    "strict": ("strict-tools", "detail", "setting-dropped", "a tool's `strict`"),
    "filename": ("filenames", "detail", "filename-dropped", "the file name"),
}
LOST_WORDS: tuple[NoticeKind, str] = ("content", "words-dropped")
LOST_SETTING: tuple[NoticeKind, str] = ("detail", "setting-dropped")
LOST_CONSTRAINT: tuple[NoticeKind, str] = ("content", "constraint-dropped")
LOST_EXTRAS: tuple[NoticeKind, str] = ("detail", "extras-dropped")
LOST_COLUMN: tuple[NoticeKind, str] = ("detail", "metadata-dropped")
LOST_MARK: tuple[NoticeKind, str] = ("content", "mark-dropped")
LOST_REJECTED: tuple[NoticeKind, str] = ("content", "rejected-dropped")
