"""Checks that a format comes back as it went in, each time."""

import json
from collections.abc import Iterator
from typing import Any

import attrs

from .._model.errors import InvalidInputError
from .._model.messages import AIMessage, Conversation, HumanMessage, Message, ToolMessage
from .._model.parts import Text, ToolCall
from ._data import brief, column, content, difference, everything, mentions, replaced, spelt, walk
from ._probes import MARK
from ._subject import Subject
from ._worker import outcomes, run_worker

_NEW_KEY = "key_of_a_later_release"


def round_trips(subject: Subject) -> Iterator[str]:
    registry, name = subject.registry, subject.name
    stores = [other.name for other in subject.others if "extras" in other.holds and other.shapes]
    for label, sample in subject.samples.items():
        if found := difference(sample, registry.convert(sample, name, source=name).data):
            yield f"{label} came back changed: {found}"
        elif found := difference(sample, (detected := registry.convert(sample, name)).data):
            yield f"{label} came back changed when detected as {detected.source}: {found}"
    # Extras are frozen into users' files, so they must be JSON data that means the same later.
    for label, data in subject.inputs.items():
        for conversation in subject.read(data):
            for store in stores:
                stored = json.dumps(registry.write(conversation, store).data)
                back = registry.read(stored, store)
                found = difference(content(conversation), content(back))
                if subject.adapter.shapes and not found:
                    found = difference(subject.write(conversation).data, subject.write(back).data)
                if found:
                    yield f"{label} came back changed after being stored as {store}: {found}"


def edits(subject: Subject) -> Iterator[str]:
    for label, data in subject.inputs.items():
        conversation = subject.read(data)[0]
        if label in subject.samples:
            yield from (f"in {label}, {fault}" for fault in _edited(subject, data, conversation))
        elif _has(everything([conversation]), subject.documents[label]):
            yield f"{label} is kept whole in extras, where an edit can't reach it"


def _edited(subject: Subject, sample: Any, conversation: Conversation) -> Iterator[str]:
    for index, message in enumerate(conversation.messages):
        for what, old, new in _edits_of(message):
            messages = replaced(list(conversation.messages), (index,), new)
            edited = attrs.evolve(conversation, messages=messages)
            written = subject.write(edited)
            back = subject.registry.read(written.data, subject.name)
            what = f"after an edit of the {what} of messages[{index}]"
            if any(n.kind == "change" and mentions(n.value, MARK) for n in written.notices):
                continue
            if not mentions(content(back.messages[index : index + 1]), MARK):
                yield f"{what}, the new value isn't read back from there"
            elif _has(written.data, old) and not _has(content(edited), content(old)):
                yield f"{what}, the old value {brief(old)} is still in the output"
            elif _is_simple(message) and (lost := _missing(sample, written.data, old)):
                yield f"{what}, the output lacks {brief(lost)}"
    longer = [*conversation.messages, HumanMessage(f"{MARK}?"), AIMessage(f"{MARK}!")]
    written = subject.write(attrs.evolve(conversation, messages=longer))
    back = subject.registry.read(written.data, subject.name)
    told = [content(back), [notice.value for notice in written.notices]]
    if not (mentions(told, f"{MARK}?") and mentions(told, f"{MARK}!")):
        yield "messages that were added at the end aren't read back"


def _edits_of(message: Message) -> Iterator[tuple[str, Any, Message]]:
    if message.text:
        yield "text", message.text, message.with_text(MARK)
    for position, part in enumerate(message.parts):
        if isinstance(part, ToolCall):
            keys = list(part.arguments or ["edited"])
            call = attrs.evolve(part, arguments=dict.fromkeys(keys, MARK))
            parts = replaced(list(message.parts), (position,), call)
            old = part.raw_arguments or part.arguments
            yield (
                "arguments",
                old if part.arguments else MARK * 2,
                attrs.evolve(message, parts=parts),
            )


def _has(data: Any, value: Any) -> bool:
    return any(found == value for _, found in walk(data))


def _is_simple(message: Message) -> bool:
    """Whether an edit of the text is known to replace one string and no more."""
    return message.parts == (Text(message.text),) and not isinstance(message, ToolMessage)


def _missing(sample: Any, output: Any, old: str) -> list[str]:
    strings = [
        value for _, value in walk(sample) if type(value) is str and not mentions(value, old)
    ]
    kept = {value for _, value in walk(output) if type(value) is str}
    replaced = {old, *old.splitlines()}  # A reader may have joined several fields into the text.
    return [v for v in strings if v not in kept and v not in replaced and old not in v]


def unknown_keys(subject: Subject) -> Iterator[str]:
    for label, data in subject.documents.items():
        objects = [(path, value) for path, value in walk(data) if type(value) is dict]
        if label in subject.samples:
            kinds = {(column(path), *value): (path, value) for path, value in objects}
            groups = [[place] for place in kinds.values()]
        else:  # Streams and logs repeat themselves, so one of the copies is enough.
            texts = [m.text for each in subject.read(data) for m in each.messages if m.text]
            beside = [(p, value) for p, value in objects if any(v in texts for v in value.values())]
            # An object with one key may be only a tag for its value's type, with no room for more.
            is_wrapped = bool(beside) and all(len(value) == 1 for _, value in beside)
            groups = [objects[:1] + beside] if objects and not is_wrapped else []
        for group in groups:
            grown = data
            for path, _ in group:
                grown = replaced(grown, (*path, _NEW_KEY), MARK)
            if not _survives(subject, grown, write=label in subject.samples):
                yield f"in {label}, a new key at {spelt(group[-1][0])} vanishes without a notice"


def _survives(subject: Subject, data: Any, *, write: bool) -> bool:
    try:
        if not write:
            return mentions(everything(subject.read(data)), MARK)
        written = subject.registry.convert(data, subject.name, source=subject.name)
    except InvalidInputError:
        return True  # Refusing is not silent.
    return mentions([written.data, [notice.value for notice in written.notices]], MARK)


def differences_between_runs(subject: Subject) -> Iterator[str]:
    first = outcomes(subject.registry, subject.name, subject.documents)
    second = outcomes(subject.registry, subject.name, subject.documents)
    elsewhere = run_worker(subject)["outcomes"] if subject.is_installed else first
    for label, outcome in first.items():
        if found := difference(outcome, second[label]):
            yield f"{label} differs the second time: {found}"
        elif found := difference(outcome, elsewhere[label]):
            yield f"{label} differs in another process: {found}"
    for (label, one), (_, other) in zip(list(subject.outputs()), subject.outputs(), strict=True):
        mutable = {id(value) for _, value in walk(one) if type(value) in (dict, list)}
        if shared := [path for path, value in walk(other) if id(value) in mutable]:
            yield f"two outputs for {label} share the object at {spelt(shared[0])}"
