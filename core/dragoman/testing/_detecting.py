"""Checks that the adapter claims its own documents, and no others."""

from collections.abc import Iterator
from typing import Any

from .._api.registry import Registry
from .._contract.adapter import Adapter
from .._contract.match import Match
from .._contract.sample import Sample
from .._model.errors import DragomanError
from .._model.messages import AIMessage, Conversation, HumanMessage, SystemMessage
from .._reading.detection import ask
from ._data import difference, null_filled, said
from ._probes import RUNS
from ._subject import Subject

_CHAT = [SystemMessage("Be brief."), HumanMessage("Hello"), AIMessage("Hello to you.")]


def misreading(registry: Registry, data: Any, wanted: list[Conversation]) -> str | None:
    """How detection fails the data. Any format may win that reads it rightly."""
    try:
        found = difference(said(wanted), said(registry.read_all(data)))
    except DragomanError as error:
        return f"isn't read without `source`: {error}"
    return found and f"is taken for {registry.detect(data).format} and misread: {found}"


def detector_failure(subject: Subject, data: Any) -> str | None:
    answers = ask([(subject.adapter, subject.adapter.detect)], Sample(data, {}))
    failures = (match.reason for _, match in answers if not match.confidence)
    return next((reason for reason in failures if reason.startswith("its detector failed")), None)


def missed_samples(subject: Subject) -> Iterator[str]:
    for label, data in subject.inputs.items():
        if failure := detector_failure(subject, subject.documents[label]):
            yield f"on {label}, {failure}"
        elif fault := misreading(subject.registry, data, subject.read(data)):
            yield f"{label} {fault}"


def missed_output(subject: Subject) -> Iterator[str]:
    # A format that is only read has no output, but its documents are dumped and tabled too.
    outputs = subject.outputs() if subject.adapter.shapes else subject.documents.items()
    for label, data in outputs:
        wanted = subject.read(data)
        if fault := misreading(subject.registry, data, wanted):
            yield f"{label} {fault}"
        elif fault := misreading(subject.registry, null_filled(data, wanted), wanted):
            yield f"{label}, with null for absent keys, {fault}"


def claims_on_plain_chat(subject: Subject) -> Iterator[str]:
    for messages in (_CHAT, _CHAT[1:], _CHAT[1:2]):
        chat = [{"role": message.role, "content": message.text} for message in messages]
        for data in (chat, {"messages": chat}):
            if failure := detector_failure(subject, data):
                yield f"on {data}, {failure}"
            elif (match := subject.adapter.detect(Sample(data, {}))) is None:
                continue
            elif match.confidence > Match.PLAIN:
                yield f"{data} is claimed with confidence {match.confidence} ({match.reason})"
            elif match.confidence == Match.PLAIN:
                alone = _registry_of([subject.adapter])
                if fault := misreading(alone, data, [Conversation(messages)]):
                    yield f"{data} {fault}"


def claims_on_others(subject: Subject) -> Iterator[str]:
    """Installing the adapter must not change what another format's documents say."""
    without = _registry_of(subject.others)
    for label, data, wanted in _output_of(subject.others, without):
        if failure := detector_failure(subject, data):
            yield f"on {label}, {failure}"
        elif (
            subject.adapter.detect(Sample(data, {}))
            and (fault := misreading(subject.registry, data, wanted))
            and not misreading(without, data, wanted)
        ):
            yield f"{label} {fault}"


def claims_on_base(subject: Subject) -> Iterator[str]:
    """A dialect reads its base's documents alike, so only the detected name shows a takeover."""
    adapter, without = subject.adapter, _registry_of(subject.others)
    for base in subject.others:
        if base.name == adapter.dialect_of or type(base) in type(adapter).__mro__[1:]:
            for label, data, _ in _output_of([base], without):
                if _detected(subject.registry, data) == adapter.name and (
                    _detected(without, data) == base.name
                ):
                    yield f"{label} is now detected as {adapter.name}"


def _detected(registry: Registry, data: Any) -> str | None:
    try:
        return registry.detect(data).format
    except DragomanError:
        return None


def _registry_of(adapters: list[Adapter]) -> Registry:
    registry = Registry(entry_points=False)
    for adapter in adapters:
        registry.register(adapter)
    return registry


def _output_of(
    adapters: list[Adapter], registry: Registry
) -> Iterator[tuple[str, Any, list[Conversation]]]:
    for other in adapters:
        for shape in other.shapes:
            for name, run in RUNS.items():
                try:
                    data = registry.write(run, other.name, shape=shape).data
                    wanted = list(registry.read_all(data, other.name))
                except DragomanError:
                    continue  # That is for the other adapter's own tests to find.
                label = f"{other.name}'s shape {shape!r} of {name}"
                yield label, data, wanted
                yield f"{label}, with null for absent keys,", null_filled(data, wanted), wanted
