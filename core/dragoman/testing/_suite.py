"""The class that an adapter's tests derive from."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, ClassVar

import pytest

from .._contract.adapter import Adapter
from .._model.errors import DragomanError
from .._model.messages import Message
from . import _detecting, _installing, _losing, _meaning, _reading, _returning
from ._subject import Subject

_SHOWN = 8
_SUBJECTS: dict[type, Subject] = {}  # A class's tests share its probes' results.


class AdapterTests:
    """Derive a class whose name starts with `Test`, and pytest runs these tests on your adapter.

        class TestAcme(AdapterTests):
            format = "acme"
            samples = [[{"speaker": "caller", "says": "Hello"}]]

    No test is ever skipped: an ability that the format lacks is tested for its notice.
    """

    format: ClassVar[str] = ""
    """The name of an installed format, which is loaded through its entry point."""

    samples: ClassVar[Sequence[Any]] = ()
    """JSON documents in the default shape, one conversation each. They must come back exactly."""

    readings: ClassVar[Sequence[Any]] = ()
    """Inputs that are only read: responses, streams, envelopes, live objects."""

    expected: ClassVar[Sequence[tuple[Any, Sequence[Message]]]] = ()
    """Pairs of an input and its messages, written by hand. The inputs count as `readings` too.

    Parts must be equal. A message's field that you leave as None, such as `usage`, isn't compared.
    """

    streams: ClassVar[Sequence[tuple[Any, Any]]] = ()
    """Pairs of a stream and the response that says the same. Both count as `readings` too."""

    adapter: ClassVar[Adapter | None] = None
    """In place of `format`, an adapter that has no entry point."""

    package: ClassVar[str | None] = None
    """The distribution whose adapter is meant, where several claim the format's name."""

    def test_is_registered(self) -> None:
        self._expect(
            _installing.registration,
            "Declare what the adapter is and does; `dragoman formats` shows it to users.",
        )

    def test_loads_no_framework(self) -> None:
        self._expect(
            _installing.heavy_imports,
            "Detection imports every adapter. Keep the entry point's module outside the framework, "
            "and import the framework inside `build`, with `toolkit.require`.",
        )

    def test_can_be_pickled(self) -> None:
        self._expect(
            _installing.pickling,
            "Define the adapter's class at the top of a module, and keep functions, locks and "
            "files in class attributes or out of it.",
        )

    def test_samples_are_detected(self) -> None:
        self._expect(
            _detecting.missed_samples,
            "Make `detect` return a `Match` for these. `Match.MARKED` is for a key or a value "
            "that only this format has.",
        )

    def test_own_output_is_detected(self) -> None:
        self._expect(
            _detecting.missed_output,
            "Make `detect` know all that `write` gives. Judge by values that aren't null.",
        )

    def test_plain_chat_is_not_claimed(self) -> None:
        self._expect(
            _detecting.claims_on_plain_chat,
            "Roles and text show no format. Return None for them, or `Match.PLAIN` if the format "
            "takes them as they are.",
        )

    def test_other_formats_are_not_claimed(self) -> None:
        self._expect(
            _detecting.claims_on_others,
            "Narrow `detect` to what only this format has, or lower its confidence.",
        )

    def test_base_format_is_not_taken_over(self) -> None:
        self._expect(
            _detecting.claims_on_base,
            "Give the dialect `documents` of its own, whose `keys` only the dialect has. "
            "Input without them belongs to its base.",
        )

    def test_inputs_say_what_is_expected(self) -> None:
        self._expect(
            _meaning.unexpected_messages,
            "Read all that was said or done into parts, or correct the pair in `expected`.",
        )

    def test_streams_read_as_their_responses(self) -> None:
        self._expect(
            _meaning.streams_unlike_responses,
            "Join every delta of each part, and keep what the first and last events say.",
        )

    def test_samples_come_back(self) -> None:
        self._expect(
            _returning.round_trips,
            "Give each node `extras=fields.extras()` in `read`, and pass what `write` makes of it "
            "through `context.restore`. What is only read belongs in `readings`.",
        )

    def test_edits_come_back(self) -> None:
        self._expect(
            _returning.edits,
            "Write from the canonical values, and keep no second copy of them in extras.",
        )

    def test_unknown_keys_are_kept(self) -> None:
        self._expect(
            _returning.unknown_keys,
            "Read each object with `toolkit.Fields`, and put its `extras()` on a node that `write` "
            "restores. An envelope's leftovers go in `extras(aside=fields.rest())`.",
        )

    def test_nothing_is_lost_silently(self) -> None:
        self._expect(
            _losing.silent_losses,
            "Take only what `write` really writes, and the core reports the rest. Call "
            "`context.omit` for a field that `holds` covers but that has no place here. "
            "What was written must be read back.",
        )

    def test_holds_is_true(self) -> None:
        self._expect(
            _losing.untrue_abilities,
            "`holds` lists just what arrives from another format and is read back. "
            "Correct it, or the writer and the reader.",
        )

    def test_output_keeps_the_rules(self) -> None:
        self._expect(
            _losing.broken_rules,
            "`write` must give JSON data, and keep what `steps` arranged. List the steps in the "
            "toolkit's order, with `drop_unheld` before those that must see what is left.",
        )

    def test_notices_are_declared(self) -> None:
        self._expect(
            _losing.undeclared_notices,
            "List each code of your own in `codes`, as `{code: (kind, meaning)}`, so that users "
            "can name it in `fail_on` and `allow`.",
        )

    def test_nulls_read_as_absent(self) -> None:
        self._expect(
            _reading.nulls,
            "Dumps and tables fill unused keys with null. Test `data.get(key) is not None` and "
            "not `key in data`; `Fields` and `Sample` already do.",
        )

    def test_input_is_unchanged(self) -> None:
        self._expect(
            _reading.changes_to_input,
            "Other adapters see the same data. Copy before you change; `Fields` takes without "
            "changing.",
        )

    def test_output_is_repeatable(self) -> None:
        self._expect(
            _returning.differences_between_runs,
            "Keep no state, build each list and dict anew, and use no clock, random number or "
            "order of a set. `steps.call_ids` gives repeatable ids.",
        )

    def test_damage_gives_a_clear_error(self) -> None:
        self._expect(
            _reading.crashes,
            "Check each value's type before using it. `Fields.take` and `Fields.need` do, and "
            "raise `InvalidInputError` with the path.",
        )

    def _expect(self, check: Callable[[Subject], Iterable[str]], advice: str) -> None:
        faults: list[str] = []
        try:
            faults.extend(islice(check(self._subject()), _SHOWN + 1))
        except DragomanError as error:
            # The cause, if there is one, is in the adapter, and its traceback is what helps.
            raise AssertionError(f"{type(error).__name__}: {error}") from error
        if faults:
            faults[_SHOWN:] = ["and more"] if faults[_SHOWN:] else []
            listed = "".join(f"- {fault}\n" for fault in faults)
            pytest.fail(f"{listed}\nTo fix: {advice}", pytrace=False)

    @classmethod
    def _subject(cls) -> Subject:
        if cls not in _SUBJECTS:
            _SUBJECTS[cls] = Subject(
                cls.format,
                cls.adapter,
                cls.package,
                cls.samples,
                cls.readings,
                cls.expected,
                cls.streams,
            )
        return _SUBJECTS[cls]
