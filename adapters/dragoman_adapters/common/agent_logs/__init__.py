"""What readers of coding agents' logs share. A reader is a table of record types:

    def read(data, context):
        log = Log(context)
        log.read(data, {"prompt": read_prompt, "reply": read_reply, "heartbeat": None})
        return log.conversations()

Each function of the table takes a record's `Fields` and the `Thread` that it belongs to.
"""

from typing import TYPE_CHECKING

from dragoman.toolkit import Lazy

if TYPE_CHECKING:
    from .files import by_parent
    from .injected import Injected
    from .litellm import describe_reply, read_chat_message, take_thinking
    from .log import Log, RecordTypes
    from .thread import Reply, Thread
    from .trees import off_path, rewound
    from .values import kept, read_mcp_block, take_time, token_usage

__all__ = [
    "LOG_CODES",
    "Injected",
    "Log",
    "RecordTypes",
    "Reply",
    "Thread",
    "by_parent",
    "describe_reply",
    "kept",
    "off_path",
    "read_chat_message",
    "read_mcp_block",
    "rewound",
    "take_thinking",
    "take_time",
    "token_usage",
]

LOG_CODES = {
    "record-dropped": ("content", "A log's record is of an unknown type, or is malformed."),
    "branch-dropped": ("change", "Turns that the user took back in a log were left out."),
}

__getattr__ = Lazy(__name__).names(
    "files", "injected", "values", "trees", "thread", "log", "litellm"
)
