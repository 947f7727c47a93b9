"""The names in `metadata` that all evaluators share, and the columns that stand for them."""

import ast
import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from dragoman import Conversation, WriteContext
from dragoman.toolkit import from_text, to_text

from .evaluation import final_answer
from .expected import ExpectedCall, expected_calls

T = TypeVar("T")

_QUOTED = "|".join(rf"{mark}(?:[^{mark}\\]|\\.)*{mark}" for mark in "'\"")

SHARED_NAMES: Mapping[str, tuple[str, ...]] = {
    "reference": tuple(
        """target expected_output expected_outcome ground_truth expected expected_answer
        expected_response expected_result expected_completion reference_answer reference_output
        reference_response ground_truth_answer ground_truths targets references expected_outputs
        expected_answers gold_answer golden_answer correct_answer ideal answer""".split()
    ),
    "reference_tool_calls": tuple(
        """expected_tools expected_tool_calls expected_tool_call expected_tool_use expected_calls
        expected_function_calls expected_trajectory reference_trajectory reference_tools
        ground_truth_tool_calls""".split()
    ),
    "reference_contexts": ("reference_context", "ground_truth_contexts", "expected_contexts"),
    "retrieved_contexts": ("retrieval_context", "retrieved_context", "contexts"),
}
"""For each shared name, its other spellings in order of preference. Case and `_` don't count."""


def shared_names(
    columns: Mapping[str, Any], own: Mapping[str, str]
) -> tuple[dict[str, Any], dict[str, str] | None]:
    """For a reader: the columns with a format's `own` names replaced by the shared ones.

    Keep the second value as the conversation's hint `renamed`, which `own_names` reads.
    """
    names: dict[str, str] = {}
    for key, shared in own.items():
        if key in columns and shared not in names.values():
            names[key] = shared
            if shared in columns:  # The format's own field is the one that its metrics use.
                names[shared] = f"metadata.{shared}"
    renamed = {names.get(key, key): value for key, value in columns.items()}
    return renamed, {new: old for old, new in names.items()} or None


def own_names(conversation: Conversation, context: WriteContext) -> Conversation:
    """For a writer that holds every column: undo its own reader's `shared_names`."""
    names, columns = context.hints(conversation).get("renamed"), conversation.metadata
    if not names:
        return conversation
    free = {new: old for new, old in names.items() if old not in columns or old in names}
    context.take(conversation, *[f"metadata.{key}" for key in free])
    return context.evolve(conversation, metadata={free.get(k, k): v for k, v in columns.items()})


class References:
    """Takes a writer's references out of `columns`, and reports those rewritten or unusable.

    Each method gives None where there is no usable reference. `own` are the target's names for
    the column, which come first.
    """

    def __init__(
        self, conversation: Conversation, columns: dict[str, Any], context: WriteContext
    ) -> None:
        self._conversation, self._columns, self._context = conversation, columns, context

    def text(self, *own: str) -> str | None:
        """The expected answer, for a target that holds one."""

        def fitted(value: Any) -> str | None:
            answers = _answers(value)
            return answers[0] if len(set(answers)) == 1 else None

        return self._take("reference", own, fitted, "a list of several answers")

    def alternatives(self, *own: str) -> str | list[str] | None:
        """The expected answer, or a list of those that are each right."""

        def fitted(value: Any) -> str | list[str]:
            return _answers(value) if _is_alternatives(value) else _answers(value)[0]

        return self._take("reference", own, fitted, "")

    def calls(self, write: Callable[[ExpectedCall], Any], *own: str) -> list[Any] | None:
        """The expected calls, each as `write` spells it."""

        def fitted(value: Any) -> list[Any] | None:
            calls = expected_calls(value)
            return None if calls is None else [write(call) for call in calls]

        return self._take("reference_tool_calls", own, fitted, "no list of calls that can be read")

    def contexts(self, name: str, *own: str) -> list[str] | None:
        """The passages under `name`: `reference_contexts` or `retrieved_contexts`."""
        return self._take(name, own, _passages, "no list of texts")

    def _take(
        self, name: str, own: tuple[str, ...], fitted: Callable[[Any], T | None], fault: str
    ) -> T | None:
        context = self._context
        for key in self._candidates(name, own):
            given = self._columns[key]
            if _is_missing(given) or (name == "reference" and not _answers(given)):
                continue
            if (value := fitted(given)) is None:
                self._refuse(key, fault)
                return None
            del self._columns[key]
            context.take(self._conversation, f"metadata.{key}")
            if value != given:
                text = f"the column {key!r} was rewritten in {context.adapter.name}'s form"
                context.note("change", "reference-rewritten", text, given)
            return value
        return self._nested(name, fitted)

    def _nested(self, name: str, fitted: Callable[[Any], T | None]) -> T | None:
        """A shape without a field for a reference keeps it in a `metadata` of its own."""
        nested = self._columns.get("metadata")
        # The other spellings of `reference` are too ordinary to be trusted there.
        for key in (name,) if name == "reference" else (name, *SHARED_NAMES[name]):
            if type(nested) is dict and _answers(nested.get(key)):
                return fitted(nested[key])
        return None

    def _refuse(self, key: str, fault: str) -> None:
        text = f"the column {key!r} is {fault}, so it isn't written as a reference"
        self._context.note("problem", "reference-unusable", text, {key: self._columns[key]})

    def _candidates(self, name: str, own: tuple[str, ...]) -> Iterator[str]:
        columns = self._columns
        keys = {_folded(key): key for key in reversed(columns)}
        general = _present(keys, "reference", *SHARED_NAMES["reference"])
        # A column such as `expected` may hold either an answer or calls.
        calls = [key for key in general if key not in own and _holds_calls(columns[key])]
        for key in _present(keys, *own, name, *SHARED_NAMES[name]):
            if key not in calls and (_folded(key) != "answer" or self._is_reference(key)):
                yield key
        if name == "reference_tool_calls":
            yield from calls

    def _is_reference(self, key: str) -> bool:
        """`answer` is the model's own beside another reference, or if it repeats the last turn."""
        keys = {_folded(column): column for column in self._conversation.metadata}
        if len(_present(keys, "reference", *SHARED_NAMES["reference"])) > 1:
            return False
        said = [turn.text.strip() for turn in final_answer(self._conversation.messages)]
        given = self._columns[key]
        if said and type(given) is str and given.strip() in (said[-1], "\n\n".join(said)):
            self._refuse(key, "the same as the model's own answer (name a reference 'reference')")
            return False
        return True


def _folded(key: Any) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()


def _present(keys: Mapping[str, str], *names: str) -> list[str]:
    return [keys[name] for name in dict.fromkeys(map(_folded, names)) if name in keys]


def _is_missing(value: Any) -> bool:
    """Tables spell an empty cell as null, blank text or NaN."""
    if type(value) is str:
        return not value.strip()
    return value is None or (type(value) is float and math.isnan(value))


def _holds_calls(value: Any) -> bool:
    """Only a list whose items all have arguments: an answer may well be an object with a name."""
    calls = expected_calls(value) if type(value) is list else None
    return bool(calls) and all(call.arguments is not None for call in calls or ())


def _is_alternatives(value: Any) -> bool:
    return type(value) is list and not any(type(item) in (list, dict) for item in value)


def _answers(value: Any) -> list[str]:
    """The right answers as text. Blank ones are left out, since every answer contains them."""
    if type(value) is dict and value.get("role") == "assistant" and "content" in value:
        value = value["content"]
    items = value if _is_alternatives(value) else [value]
    return [to_text(item) for item in items if not _is_missing(item)]


def _passages(value: Any) -> list[str] | None:
    if type(value) is str:
        items = _printed_texts(value) or from_text(value)
        value = items if type(items) is list else [value]
    if type(value) is not list:
        return None
    passages = [_passage(item) for item in value if item is not None]
    return passages if all(type(passage) is str for passage in passages) else None


def _printed_texts(cell: str) -> list[str] | None:
    """A list of texts as pandas saves it: Python's repr, or NumPy's, which has no commas."""
    if not re.fullmatch(rf"\[(?:(?:{_QUOTED})[,\s]*)+\]", cell) or from_text(cell) is not None:
        return None
    try:
        return [ast.literal_eval(text) for text in re.findall(_QUOTED, cell)]
    except (ValueError, SyntaxError):
        return None


def _passage(item: Any) -> Any:
    """Retrievers give documents, with the text under one of these keys."""
    keys = ("page_content", "text", "content", "context") if type(item) is dict else ()
    return next((item[key] for key in keys if type(item.get(key)) is str), item)
