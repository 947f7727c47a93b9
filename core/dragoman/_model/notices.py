"""Notices: what didn't arrive, what changed on the way, and what is wrong."""

from typing import Any, Literal, get_args

import attrs

from .construct import fast_init

NoticeKind = Literal["content", "detail", "change", "problem"]

KINDS: tuple[str, ...] = get_args(NoticeKind)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False)
class Notice:
    """One thing to know about a conversion.

    `path` leads into the conversation as it was read, and `value` is what the notice is about,
    as JSON data. Programs should go by `code` and `kind`; `message` is for people.
    """

    code: str
    kind: NoticeKind = attrs.field(kw_only=True)
    path: str = attrs.field(default="", kw_only=True)
    message: str = attrs.field(default="", kw_only=True)
    value: Any = attrs.field(default=None, kw_only=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.code}{self.path and ' at '}{self.path}: {self.message}"


# The codes that the core and the toolkit give, or that any adapter may. Each has its kind and its
# meaning. A "rule" is a `change` where it was mended and a `problem` where it wasn't.
CODES: dict[str, tuple[str, str]] = {
    "system-dropped": ("content", "A system message didn't arrive."),
    "message-dropped": ("content", "A speaker's turn didn't arrive."),
    "result-dropped": ("content", "A tool's result didn't arrive."),
    "text-dropped": ("content", "Visible text didn't arrive."),
    "reasoning-dropped": ("content", "Reasoning didn't arrive."),
    "media-dropped": ("content", "An image, sound, video or document didn't arrive."),
    "call-dropped": ("content", "A tool call didn't arrive."),
    "server-tool-dropped": ("content", "A call or result of a provider's own tool didn't arrive."),
    "unknown-dropped": ("content", "A block that only its own format knows didn't arrive."),
    "citations-dropped": ("content", "A text's sources didn't arrive."),
    "error-flag-dropped": ("content", "A result arrived without its mark of failure."),
    "choices-dropped": ("content", "Of several alternative answers, only the first was read."),
    "copy-dropped": ("content", "A second copy that disagrees with the first wasn't read."),
    "object-unreadable": ("content", "A live object has no JSON form; its class name stands in."),
    "words-dropped": ("content", "Text under an unknown key didn't arrive."),
    "argument-dropped": ("content", "Arguments repeat a key; only its last value arrived."),
    "mark-dropped": ("content", "An answer lost its weight, or its label as a bad example."),
    "rejected-dropped": ("content", "A preference pair's rejected answer didn't arrive."),
    "credentials-dropped": ("detail", "Credentials were withheld from the target."),
    "constraint-dropped": ("content", "A request lost a setting that binds the model."),
    "setting-dropped": ("detail", "A setting, or a tool's `strict`, didn't arrive."),
    "time-dropped": ("detail", "A message's time didn't arrive."),
    "name-dropped": ("detail", "A speaker's or a tool's name didn't arrive."),
    "id-dropped": ("detail", "The id of a message or of a call didn't arrive."),
    "usage-dropped": ("detail", "Token counts didn't arrive."),
    "model-dropped": ("detail", "The model's name didn't arrive."),
    "finish-reason-dropped": ("detail", "The reason why a turn ended didn't arrive."),
    "signature-dropped": ("detail", "A signature was withheld: the target isn't its issuer."),
    "filename-dropped": ("detail", "Media arrived without its file name."),
    "tool-dropped": ("detail", "A tool's definition didn't arrive."),
    "metadata-dropped": ("detail", "A column of the conversation's `metadata` didn't arrive."),
    "extras-dropped": ("detail", "Fields that only the source format has didn't arrive."),
    "role-respelt": ("change", "A role's letter case or spacing was corrected."),
    "summary-as-text": ("change", "A provider's summary of earlier turns became system text."),
    "refusal-as-text": ("change", "A refusal arrived as ordinary text."),
    "arguments-wrapped": ("change", 'Non-object arguments became `{"_raw": text}`.'),
    "nulls-removed": ("change", "Null arguments from Parquet were read as absent."),
    "number-rounded": ("change", "An argument has more digits than a parsed number holds."),
    "result-wrapped": ("change", "A result was put inside an object."),
    "media-reencoded": ("change", "Base64 was rewritten in the standard alphabet."),
    "media-as-text": ("change", "A text document arrived as text."),
    "filename-changed": ("change", "A file got a name that the target takes."),
    "server-tool-as-call": ("change", "A call that the provider ran became an ordinary one."),
    "role-changed": ("rule", "The target has no such role; the turn gets the nearest one."),
    "setting-illegal": ("rule", "A setting is out of the target's range; it is clamped."),
    "setting-missing": ("rule", "The service requires a setting. `repair` adds it."),
    "id-missing": ("rule", "The target needs an id on a call or a result; it gets one."),
    "id-illegal": ("rule", "The target forbids an id, or its second use; it is rewritten."),
    "name-illegal": ("rule", "The target forbids a tool's or a speaker's name; it is rewritten."),
    "result-misplaced": ("rule", "A result isn't where the target looks for it; it is moved."),
    "media-misplaced": ("rule", "A result can't hold its media; it moves to a user turn."),
    "media-illegal": ("rule", "The target forbids this media in this place; it is removed."),
    "block-refused": ("rule", "The target refuses this block in this turn. `repair` removes it."),
    "arguments-illegal": ("rule", "A call's arguments aren't an object; they become one."),
    "schema-illegal": ("rule", "The target refuses a tool's schema as it is; it is rewritten."),
    "media-mistyped": ("rule", "Media's bytes contradict its type; the type is corrected."),
    "text-illegal": ("rule", "Text has a lone surrogate. `repair` puts U+FFFD in its place."),
    "field-illegal": ("rule", "The target refuses a field as it is; it is rewritten or removed."),
    "reply-missing": ("rule", "The model's turn is missing. `repair` pads or cuts the run."),
    "system-misplaced": ("rule", "System text stands where the target forbids it; it is moved."),
    "blank-text": ("rule", "The target refuses blank text; it is removed."),
    "empty-message": ("rule", "The target refuses a turn with nothing in it; it is removed."),
    "turns-not-alternating": ("rule", "Two turns in a row have one role; they are joined."),
    "parallel-calls": ("rule", "The target takes one call a turn; the turn is split."),
    "unanswered-call": ("rule", "A call has no result. `repair` adds a stand-in."),
    "orphan-result": ("rule", "A result answers no call. `repair` makes it user text."),
    "first-turn-not-user": ("rule", "The user doesn't speak first. `repair` adds a stand-in turn."),
    "last-turn-not-user": ("rule", "The model speaks last. `repair` adds a stand-in turn."),
    "no-messages": ("rule", "There is no turn to send. `repair` adds a stand-in turn."),
    "stream-cut-off": ("problem", "A stream ends before its message does."),
    "stream-error": ("problem", "A stream or a response reports an error."),
    "column-missing": ("problem", "The filter `column` found nothing at its path."),
    "calls-missing": ("problem", "The save has lost its calls, or holds them only as prose."),
    "content-missing": ("problem", "The source didn't record what was said, or only some of it."),
}
