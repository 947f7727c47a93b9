"""Knowledge that several adapters share. Adapters from other packages may use it too."""

from typing import TYPE_CHECKING

from dragoman.toolkit import Lazy

if TYPE_CHECKING:
    from .chat_settings import CHAT_CHOICE, CHAT_OUTPUT, choice_of_one
    from .counts import Counts
    from .echoes import Echo
    from .evaluation import (
        EVALUATION_CODES,
        final_answer,
        is_tool_listing,
        result_value,
        write_answer,
        write_joined,
    )
    from .expected import ExpectedCall, expected_calls
    from .free_text import free_text_schema, is_free_text
    from .ids import PACKED, is_openai_file, message_id, unpacked
    from .issuers import issuer_of
    from .keywords import (
        REQUEST_SHAPES,
        is_continued,
        only_known,
        report_unsent,
        sent_fields,
        with_extra_body,
    )
    from .logs import AMONG_EVENTS, refuse_history, refuse_messages, split_off
    from .output_calls import RECEIPT, output_as_answer, with_output_as_answer
    from .pillow import RASTER_TYPES, head_of, pillow_opens
    from .pillow_objects import PIL_PACKAGE, unpack_image
    from .ragas import RAGAS_ADVICE, RAGAS_CLASSES, RAGAS_TYPES, may_be_ragas, ragas_object
    from .references import SHARED_NAMES, References, own_names, shared_names
    from .role_turns import RoleTurns
    from .times import read_time, write_time
    from .usage import counted_apart, read_usage, write_usage
    from .waiting_calls import WaitingCalls

__all__ = [
    "AMONG_EVENTS",
    "CHAT_CHOICE",
    "CHAT_OUTPUT",
    "EVALUATION_CODES",
    "PACKED",
    "PIL_PACKAGE",
    "RAGAS_ADVICE",
    "RAGAS_CLASSES",
    "RAGAS_TYPES",
    "RASTER_TYPES",
    "RECEIPT",
    "REQUEST_SHAPES",
    "SHARED_NAMES",
    "Counts",
    "Echo",
    "ExpectedCall",
    "References",
    "RoleTurns",
    "WaitingCalls",
    "choice_of_one",
    "counted_apart",
    "expected_calls",
    "final_answer",
    "free_text_schema",
    "head_of",
    "is_continued",
    "is_free_text",
    "is_openai_file",
    "is_tool_listing",
    "issuer_of",
    "may_be_ragas",
    "message_id",
    "only_known",
    "output_as_answer",
    "own_names",
    "pillow_opens",
    "ragas_object",
    "read_time",
    "read_usage",
    "refuse_history",
    "refuse_messages",
    "report_unsent",
    "result_value",
    "sent_fields",
    "shared_names",
    "split_off",
    "unpack_image",
    "unpacked",
    "with_extra_body",
    "with_output_as_answer",
    "write_answer",
    "write_joined",
    "write_time",
    "write_usage",
]

# Modules load in this order until one has the name, so those that detection needs come first.
__getattr__ = Lazy(__name__).names(
    "evaluation",
    "ragas",
    "pillow_objects",
    "ids",
    "logs",
    "issuers",
    "usage",
    "free_text",
    "keywords",
    "chat_settings",
    "pillow",
    "expected",
    "references",
    "role_turns",
    "waiting_calls",
    "times",
    "counts",
    "echoes",
    "output_calls",
)
