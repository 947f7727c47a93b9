"""Converts LLM and agent conversations between formats, and says what didn't fit."""

from typing import Final

from ._api.converter import Converter
from ._api.registry import DEFAULT as _DEFAULT
from ._api.registry import Registry
from ._api.streaming import ConvertedStream
from ._contract.adapter import Adapter, Step
from ._contract.filter import Filter
from ._contract.hookspec import hookimpl
from ._contract.match import Match
from ._contract.read_context import ReadContext
from ._contract.sample import Sample
from ._contract.write_context import WriteContext
from ._model.candidates import Candidate, Detection
from ._model.errors import (
    DetectionError,
    DragomanError,
    InvalidInputError,
    LimitError,
    LossError,
    MissingDependencyError,
    OptionError,
    PluginError,
    UnknownFormatError,
)
from ._model.location import Location
from ._model.messages import (
    AIMessage,
    Conversation,
    FinishReason,
    HumanMessage,
    Message,
    SystemMessage,
    Tool,
    ToolMessage,
    Usage,
)
from ._model.notices import Notice
from ._model.parts import (
    Citation,
    Media,
    MediaKind,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Signature,
    Text,
    ToolCall,
    Unknown,
)
from ._model.settings import Settings
from ._plugins.catalogue import FormatInfo
from ._writing.conversion import Conversion

__version__ = "0.1.0"

check: Final = _DEFAULT.check
convert: Final = _DEFAULT.convert
convert_stream: Final = _DEFAULT.convert_stream
filtered: Final = _DEFAULT.filtered
describe: Final = _DEFAULT.describe
detect: Final = _DEFAULT.detect
formats: Final = _DEFAULT.formats
get_adapter: Final = _DEFAULT.get_adapter
read: Final = _DEFAULT.read
read_all: Final = _DEFAULT.read_all
read_file: Final = _DEFAULT.read_file
register: Final = _DEFAULT.register
write: Final = _DEFAULT.write

__all__ = [
    "AIMessage",
    "Adapter",
    "Candidate",
    "Citation",
    "Conversation",
    "Conversion",
    "ConvertedStream",
    "Converter",
    "Detection",
    "DetectionError",
    "DragomanError",
    "Filter",
    "FinishReason",
    "FormatInfo",
    "HumanMessage",
    "InvalidInputError",
    "LimitError",
    "Location",
    "LossError",
    "Match",
    "Media",
    "MediaKind",
    "Message",
    "MissingDependencyError",
    "Notice",
    "OptionError",
    "Part",
    "PluginError",
    "ReadContext",
    "Reasoning",
    "Refusal",
    "Registry",
    "Sample",
    "ServerToolCall",
    "ServerToolResult",
    "Settings",
    "Signature",
    "Step",
    "SystemMessage",
    "Text",
    "Tool",
    "ToolCall",
    "ToolMessage",
    "Unknown",
    "UnknownFormatError",
    "Usage",
    "WriteContext",
    "check",
    "convert",
    "convert_stream",
    "describe",
    "detect",
    "filtered",
    "formats",
    "get_adapter",
    "hookimpl",
    "read",
    "read_all",
    "read_file",
    "register",
    "write",
]

# Tracebacks, help and pickles name a class as users import it.
for _name in __all__:
    if isinstance(_public := globals()[_name], type):
        _public.__module__ = __name__
