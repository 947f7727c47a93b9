"""The adapter under test, among the other installed ones, and the documents given for it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pytest

from .._api.registry import Registry
from .._contract.adapter import Adapter
from .._model.errors import DragomanError, InvalidInputError, PluginError, UnknownFormatError
from .._model.messages import Conversation, Message
from .._plugins.kinds import ADAPTERS
from .._reading.text import decode, parse
from .._reading.to_json import Copier
from .._writing.conversion import Conversion
from .._writing.replies import REPLY_SHAPES
from ._probes import RUNS, Probe, probes_for


class Subject:
    def __init__(
        self,
        format: str,
        adapter: Adapter | None,
        package: str | None,
        samples: Sequence[Any],
        readings: Sequence[Any],
        expected: Sequence[tuple[Any, Sequence[Message]]],
        streams: Sequence[tuple[Any, Any]],
    ) -> None:
        self.package = package
        self.is_installed = adapter is None
        self.registry = Registry(prefer={format: package} if package else None)
        self.adapter = self._load(format) if adapter is None else ADAPTERS.verified(adapter)
        self.name = self.adapter.name
        if adapter is not None:
            self.registry.register(adapter, replace=True)
        given = samples if self.adapter.shapes else samples or readings or expected or streams
        if not given or not isinstance(given, list | tuple):
            wanted = "samples" if self.adapter.shapes else "readings"
            pytest.fail(f"Set `{wanted}` to a list of {self.name} documents.", pytrace=False)
        self.inputs = {f"samples[{index}]": data for index, data in enumerate(samples)}
        self.samples = dict(self.inputs) if self.adapter.shapes else {}
        self.inputs |= {f"readings[{index}]": data for index, data in enumerate(readings)}
        self.expected: dict[str, Sequence[Message]] = {}
        self.streams: dict[str, str] = {}
        for label, data, messages in _pairs("expected", expected, "(input, [message, ...])"):
            if not isinstance(messages, list | tuple) or not all(
                isinstance(message, Message) for message in messages
            ):
                pytest.fail(f"Give {label} a list of dragoman's messages.", pytrace=False)
            self.expected[self._add(label, data)] = messages
        for label, stream, response in _pairs("streams", streams, "(stream, response)"):
            self.streams[self._add(label, stream)] = self._add(f"{label}'s response", response)
        for label in self.inputs:
            if fault := self._unusable(label):
                pytest.fail(f"{label} {fault}", pytrace=False)

    def _add(self, label: str, data: Any) -> str:
        """Make `data` an input of every check, unless it is one already. Returns its label."""
        label = next((known for known, given in self.inputs.items() if given is data), label)
        self.inputs[label] = data
        return label

    def _unusable(self, label: str) -> str | None:
        """Every check would trip over such an input, each with a less helpful message."""
        try:
            count = len(self.read(self.inputs[label]))
        except PluginError:
            raise
        except DragomanError as error:
            return f"can't be read: {error}\n\nTo fix: Make `read` take it, or correct it."
        if label in self.samples and (count != 1 or type(self.inputs[label]) not in (dict, list)):
            return "isn't one conversation as JSON data.\n\nTo fix: Move it to `readings`."
        return None

    def _load(self, format: str) -> Adapter:
        try:
            return self.registry.get_adapter(format)
        except UnknownFormatError:
            advice = (
                f"No installed package has the format {format!r}. Set `format` to the name of an "
                'entry point under [project.entry-points."dragoman.adapters"] and install the '
                "package again, or set `adapter` to an instance."
            )
        pytest.fail(advice, pytrace=False)

    @cached_property
    def others(self) -> list[Adapter]:
        return [other for other in self.registry._catalogue.working() if other.name != self.name]

    @cached_property
    def documents(self) -> dict[str, Any]:
        """Each input as the JSON data that the adapter is given."""
        copier = Copier(lambda: [self.adapter, *self.others])
        return {label: copier.copy(_parsed(data)) for label, data in self.inputs.items()}

    @cached_property
    def probed(self) -> list[tuple[Probe, str, Conversion]]:
        """Each probe, written in each shape."""
        return [
            (probe, shape, self.write(probe.conversation, shape=shape))
            for probe in probes_for(self.adapter)
            for shape in self.shapes_for(probe.conversation)
        ]

    def shapes_for(self, conversation: Conversation) -> list[str]:
        """A reply is the model's turn, so only a conversation with one can be written as that."""
        has_turn = any(message.role == "assistant" for message in conversation.messages)
        shapes = [shape for shape in self.adapter.shapes if has_turn or shape not in REPLY_SHAPES]
        return [shape for shape in shapes if not self._refuses(conversation, shape)]

    def _refuses(self, conversation: Conversation, shape: str) -> bool:
        """A record to train on may refuse a conversation that lacks the answers it needs."""
        if shape in ("training", "preference"):
            try:
                self.write(conversation, shape=shape)
            except InvalidInputError:
                return True
        return False

    def outputs(self) -> Iterator[tuple[str, Any]]:
        """What the adapter writes for ordinary runs with tools."""
        for shape in self.adapter.shapes:
            for label, run in RUNS.items():
                if not self._refuses(run, shape):
                    yield f"the shape {shape!r} of {label}", self.write(run, shape=shape).data

    def read(self, data: Any) -> list[Conversation]:
        return list(self.registry.read_all(data, self.name))

    def write(self, conversation: Conversation, **settings: Any) -> Conversion:
        return self.registry.write(conversation, self.name, **settings)


def _pairs(name: str, pairs: Sequence[Any], form: str) -> Iterator[tuple[str, Any, Any]]:
    for index, pair in enumerate(pairs):
        if type(pair) is not tuple or len(pair) != 2:
            pytest.fail(f"Set `{name}` to a list of pairs: [{form}].", pytrace=False)
        yield f"{name}[{index}]", *pair


def _parsed(data: Any) -> Any:
    data = decode(data) if isinstance(data, bytes) else data
    return parse(data) if isinstance(data, str) else data
