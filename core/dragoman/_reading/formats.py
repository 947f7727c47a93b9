"""Gives a document to the adapter that knows it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import attrs

from .._contract.adapter import Adapter
from .._contract.match import Match
from .._contract.sample import Sample
from .._model.errors import DetectionError, DragomanError
from .._model.messages import Conversation
from .._plugins.catalogue import Catalogue
from ..toolkit._markup import has_markup
from .detection import Answer, ask, best, candidates, disagreement
from .reader import run_reader


class Found(NamedTuple):
    conversation: Conversation
    format: str
    answers: list[Answer]

    def changed(self, **changes: Any) -> Found:
        return self._replace(conversation=attrs.evolve(self.conversation, **changes))


class Formats:
    """The adapters, for one input. `source` is the one that was named, and `target` wins ties."""

    __slots__ = ("_nested", "_origins", "_sample", "catalogue", "source", "target")

    def __init__(
        self,
        catalogue: Catalogue,
        source: Adapter | None,
        target: str | None,
        origins: Mapping[int, frozenset[str]],
        nested: Callable[[Any, str | None], list[Conversation]],
    ) -> None:
        self.catalogue = catalogue
        self.source = source
        self.target = target
        self._origins = origins
        self._nested = nested
        self._sample: Sample | None = None

    def unnamed(self) -> Formats:
        """The same, but free to detect any format."""
        return Formats(self.catalogue, None, self.target, self._origins, self._nested)

    def sample(self, data: Any) -> Sample:
        """The last one is kept, so that a reader gets the one that the detectors shared."""
        if self._sample is None or self._sample.data is not data:
            self._sample = Sample(data, self._origins)
        return self._sample

    def ask(self, data: Any) -> list[Answer]:
        sample = self.sample(data)
        if self.source:
            return ask([(self.source, self.source.detect)], sample)
        return ask(self.catalogue.index().detectors(sample), sample)

    def confidence(self, data: Any) -> float:
        """How sure the best adapter is that `data` is its own, or 0."""
        answers = self.ask(data)
        return answers[0][1].confidence if answers else 0

    def read(self, data: Any) -> list[Found] | None:
        """What the best adapter reads in `data`, or None if none knows it."""
        answers = self.ask(data)
        if not (tied := best(answers, self.target)):
            return None
        if len(tied) > 1:
            return self._settle(tied, data, answers)
        reading = self.run(tied[0], data, answers)
        if tied[0] is not answers[0][0] and _is_open_models(reading, answers):
            return self.run(answers[0][0], data, answers)
        return reading

    def run(self, adapter: Adapter, data: Any, answers: list[Answer]) -> list[Found]:
        conversations = run_reader(adapter, self.sample(data), self._nested)
        return [Found(conversation, adapter.name, answers) for conversation in conversations]

    def _settle(self, tied: list[Adapter], data: Any, answers: list[Answer]) -> list[Found]:
        """Of equal candidates, those that can read the input must agree on what it says."""
        readings, errors = [], []
        for adapter in tied:
            try:
                readings.append(self.run(adapter, data, answers))
            except DragomanError as error:
                errors.append(error)
        if not readings:
            raise errors[0]
        for other in readings[1:]:
            read = ([found.conversation for found in each] for each in (readings[0], other))
            if (place := disagreement(*read)) is not None:
                names = readings[0][0].format, other[0].format
                raise DetectionError(
                    f"the input fits {names[0]} and {names[1]} equally, and they read {place} "
                    "differently; name its format (source=, or --from)",
                    candidates=candidates(answers),
                )
        return readings[0]


def _is_open_models(reading: list[Found], answers: list[Answer]) -> bool:
    """Bare roles and text with markup aren't the target's own, to be passed on as they are."""
    if not reading or answers[0][1].confidence != Match.PLAIN:
        return False
    first = reading[0].conversation
    return not first.settings and any(map(has_markup, first.messages))
