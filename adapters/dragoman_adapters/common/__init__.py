"""Knowledge that several adapters share. Adapters from other packages may use it too."""

from .evaluation import EVALUATION_CODES, final_answer, is_tool_listing, result_value, write_answer
from .expected_calls import ExpectedCall, expected_calls
from .references import SHARED_NAMES, References, own_names, shared_names

__all__ = [
    "EVALUATION_CODES",
    "SHARED_NAMES",
    "ExpectedCall",
    "References",
    "expected_calls",
    "final_answer",
    "is_tool_listing",
    "own_names",
    "result_value",
    "shared_names",
    "write_answer",
]
