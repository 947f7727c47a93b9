"""Well-known inputs that no adapter reads, and that the general rules would split or half read."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from dragoman import InvalidInputError, Match, ReadContext, Sample
from dragoman.toolkit import Document

__all__ = ["KEYS", "cause", "refuse", "unsupported"]

KEYS = ("question", "answers", "message_tree_id", "chosen", "user_task_id")


def _is_bfcl(record: dict[str, Any]) -> bool:
    turns = record.get("question")
    first = turns[0] if type(turns) is list and turns else None
    items = first if type(first) is list else [first] if record.get("function") else []
    return any(type(item) is dict and "role" in item for item in items)


def _is_transcript(record: dict[str, Any]) -> bool:
    filled = {key for key, value in record.items() if value is not None}
    prompts = {"prompt", "question", "messages", "conversations", "instruction", "input"}
    prompts |= {"history", "context"}
    is_text = type(record.get("chosen")) is type(record.get("rejected")) is str
    return is_text and filled.isdisjoint(prompts)


def _has(*keys: str) -> Callable[[dict[str, Any]], bool]:
    """A record that was given turns beside these keys is readable."""
    turns = {"messages", "conversations", "chosen"}.difference(keys)
    return lambda record: (
        all(record.get(key) is not None for key in keys) and not any(map(record.get, turns))
    )


_CAUSES: dict[str, Callable[[dict[str, Any]], bool]] = {
    "a BFCL task: its user turns have no answers between them, and its tools no JSON Schema "
    "(key='question', or --key, reads each turn on its own)": _is_bfcl,
    "an xLAM record: it has a query and the calls wanted, but no turns, and its tools have no "
    "JSON Schema": _has("query", "answers", "tools"),
    "OpenAssistant's data: a tree of alternative replies, of which you must first pick one "
    "path": _has("message_tree_id"),
    "a pair of whole texts, as in HH-RLHF: nothing but their words tells the prompt from the "
    "answer, so put the prompt in a column 'prompt'": _is_transcript,
    "an AgentDojo run: its calls and blocks are in a form of its own": _has(
        "suite_name", "user_task_id", "messages"
    ),
}


def cause(sample: Sample) -> str | None:
    return next((text for text, fits in _CAUSES.items() if fits(sample.items[0])), None)


def refuse(data: Any, context: ReadContext) -> NoReturn:
    raise InvalidInputError(f"this can't be read, since it is {cause(context.sample(data))}")


def unsupported(
    what: str, keys: Iterable[str], when: Callable[[Sample], object], match: float = Match.CERTAIN
) -> Document:
    """A kind of document that is claimed only to be refused. `what` ends the error's sentence."""

    def read(data: Any, context: ReadContext) -> NoReturn:
        raise InvalidInputError(f"this can't be read, since it is {what}")

    return Document("form that isn't read", read, keys=keys, when=when, match=match)
