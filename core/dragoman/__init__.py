"""Converts LLM and agent conversations between formats, and says what didn't fit."""

from ._adapter import Adapter, Match
from ._catalogue import FormatInfo
from ._conversion import Conversion
from ._detection import Candidate, Detection
from ._errors import (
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
from ._hookspec import hookimpl
from ._messages import (
    AIMessage,
    Conversation,
    HumanMessage,
    Location,
    Message,
    SystemMessage,
    Tool,
    ToolMessage,
    Usage,
)
from ._notices import Notice
from ._parts import (
    Citation,
    Media,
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
from ._read_context import ReadContext
from ._registry import Registry
from ._sample import Sample
from ._write_context import WriteContext

__version__ = "0.1.0"

_default = Registry()

check = _default.check
convert = _default.convert
describe = _default.describe
detect = _default.detect
formats = _default.formats
get_adapter = _default.get_adapter
read = _default.read
read_all = _default.read_all
read_file = _default.read_file
register = _default.register
write = _default.write

__all__ = [
    "AIMessage",
    "Adapter",
    "Candidate",
    "Citation",
    "Conversation",
    "Conversion",
    "Detection",
    "DetectionError",
    "DragomanError",
    "FormatInfo",
    "HumanMessage",
    "InvalidInputError",
    "LimitError",
    "Location",
    "LossError",
    "Match",
    "Media",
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
    "Signature",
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
    "describe",
    "detect",
    "formats",
    "get_adapter",
    "hookimpl",
    "read",
    "read_all",
    "read_file",
    "register",
    "write",
]
