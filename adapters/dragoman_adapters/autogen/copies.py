"""Summaries and hand-offs repeat an agent's last calls and results.

The extras keep each repeated value as a reference, so that an edit reaches every copy.
"""

from collections import defaultdict
from typing import Any

from .blocks import CALLS, RESULTS, Block

# The key under which a summary with words of its own keeps its calls and results.
COPIES = "copies"

_REFERENCE = "same_as"
_REPEATING = {
    "ToolCallSummaryMessage": ("content", "tool_calls", "results"),
    "HandoffMessage": ("content", "context"),
}
# The words in these are the model's or a tool's. The rest, such as `type`, names a class.
_SAID = ("content", "thought")


class Originals:
    """What each agent last thought, called and got, as a thread goes by."""

    def __init__(self) -> None:
        self._by_source: defaultdict[str, dict[str, list[Any]]] = defaultdict(dict)

    def add(self, event: Block) -> None:
        kind, content = event.get("type"), event.get("content")
        known = self._by_source[str(event.get("source"))]
        if kind == "ThoughtEvent":
            known["thought"] = [content]
        elif kind == CALLS and type(content) is list:
            known["call"] = content
        elif kind == RESULTS and type(content) is list:
            texts = [str(item.get("content")) for item in content if type(item) is dict]
            known |= {"result": content, "text": texts, "texts": ["\n".join(texts)]}

    def referred(self, event: Block, *keys: str) -> Block:
        """These keys of a summary or a hand-off, with references in place of copies."""
        known = self._by_source[str(event.get("source"))]
        return {key: _refer(event[key], known) for key in keys if key in event}

    def resolved(self, event: Block) -> Block | None:
        """The event as it was, or None if an edit has removed what it repeats."""
        known = self._by_source[str(event.get("source"))]
        event |= event.pop(COPIES, {})
        keys = [key for key in _REPEATING.get(str(event.get("type")), ()) if key in event]
        try:
            return event | {key: _resolve(event[key], known) for key in keys}
        except LookupError:
            return None


def _refer(value: Any, known: dict[str, list[Any]]) -> Any:
    for kind, originals in known.items():
        if value and value in originals:
            return {_REFERENCE: [kind, originals.index(value)]}
    if type(value) is dict:
        return {k: _refer(v, known) if k in _SAID else v for k, v in value.items()}
    return [_refer(item, known) for item in value] if type(value) is list else value


def _resolve(value: Any, known: dict[str, list[Any]]) -> Any:
    match value:
        case {"same_as": [str(kind), int(index)]}:
            original = known[kind][index]
            return dict(original) if type(original) is dict else original
        case dict():
            return {key: _resolve(item, known) for key, item in value.items()}
        case list():
            return [_resolve(item, known) for item in value]
    return value
