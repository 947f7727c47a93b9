"""Checks that what doesn't arrive is reported, and that `holds` and `codes` are true."""

from collections.abc import Iterator

from .._model.errors import DragomanError
from .._model.messages import Conversation
from .._model.notices import CODES, KINDS, Notice
from .._plugins.kinds import abilities_of
from .._writing.conversion import Conversion
from ._data import brief, content, mentions, spelt, walk
from ._probes import MARK, Probe
from ._subject import Subject

_JSON = (dict, list, str, int, float, bool, type(None))


def silent_losses(subject: Subject) -> Iterator[str]:
    for probe, shape, written in subject.probed:
        label = f"{probe.label} (shape {shape!r})"
        try:
            back = subject.registry.read(written.data, subject.name)
        except DragomanError as error:
            yield f"the output for {label} can't be read: {error}"
            continue
        visible = any(MARK in message.text for message in back.messages)
        if probe.ability == "reasoning" and visible:
            yield f"{label} became visible text"
        elif not (_is_kept(probe, back) or _is_reported(probe, written)):
            yield f"{label} is neither read back nor in a notice; wrote {brief(written.data)}"
    if not subject.adapter.shapes:
        yield from _unreported_elsewhere(subject)


def _is_kept(probe: Probe, back: Conversation) -> bool:
    return probe.arrived(back) or (probe.any_form and mentions(content(back), probe.value))


def _is_reported(probe: Probe, written: Conversion) -> bool:
    # A change names what changed, such as a role, and the value itself is in the output.
    return any(
        mentions(notice.value, probe.value)
        or (notice.kind == "change" and mentions(written.data, probe.value))
        for notice in written.notices
    )


def _unreported_elsewhere(subject: Subject) -> Iterator[str]:
    """A format that is only read loses things by yielding nothing for them."""
    for label, data in subject.inputs.items():
        if not any(each.messages or each.notices for each in subject.read(data)):
            yield f"{label} reads as no messages, with no notice"


def untrue_abilities(subject: Subject) -> Iterator[str]:
    adapter = subject.adapter
    if not adapter.shapes:
        if type(adapter).write.__qualname__ != "Adapter.write":
            yield "the adapter has `write` but no `shapes`, so nothing can be written"
        return
    declared, arrived, understated = abilities_of(adapter), set(), {}
    for probe, shape, written in subject.probed:
        is_default = shape == adapter.shapes[0]
        if probe.arrived(subject.registry.read(written.data, subject.name)):
            arrived.add(probe.ability)
            if is_default and probe.ability and probe.ability not in declared:
                understated[probe.ability] = probe.label
        elif is_default and probe.required and probe.ability in (None, *declared):
            yield f"{probe.label} isn't read back as it was; wrote {brief(written.data)}"
    for ability in declared:
        if ability not in arrived:
            yield f"`holds` has {ability!r}, but that is never read back from the output"
    for ability, label in understated.items():
        yield f"`holds` lacks {ability!r}, but {label} arrives"


def broken_rules(subject: Subject) -> Iterator[str]:
    """The output is JSON data, and breaks the format's rules only where a notice says so."""
    check, shapes = subject.registry.check, subject.adapter.shapes
    for probe, shape, written in subject.probed:
        for path, value in walk(written.data):
            if type(value) not in _JSON:
                what = f"a {type(value).__name__} at {spelt(path)}"
                yield f"the output for {probe.label} has {what}; objects are for `build` to make"
        if shape != ("request" if "request" in shapes else shapes[0]):  # The one `check` judges.
            continue
        repaired = subject.write(probe.conversation, shape=shape, repair=True)
        for how, conversion in (("", written), (" with repair=True", repaired)):
            if not any(notice.kind == "problem" for notice in conversion.notices):
                back = subject.registry.read(conversion.data, subject.name)
                for problem in check(back, subject.name):
                    yield f"the output for {probe.label}{how} has an unreported {problem}"
    if not subject.adapter.shapes:
        for data in subject.inputs.values():  # Steps serve `check` even where nothing is written.
            for conversation in subject.read(data):
                check(conversation, subject.name)


def undeclared_notices(subject: Subject) -> Iterator[str]:
    known = dict(CODES)
    for adapter in (*subject.others, subject.adapter):  # An envelope passes on others' notices.
        known.update({code: entry for code, entry in adapter.codes.items() if _is_entry(entry)})
    for code, entry in subject.adapter.codes.items():
        if not _is_entry(entry):
            yield f"codes[{code!r}] is {entry!r}; its kind is one of {', '.join(KINDS)} or rule"
        elif code in CODES and CODES[code][0] != entry[0]:
            yield f"codes[{code!r}] redefines one of dragoman's own codes"
    for code, kind in dict.fromkeys((notice.code, notice.kind) for notice in _notices(subject)):
        if code not in known:
            yield f"the code {code!r} isn't declared"
        elif known[code][0] not in (kind, "rule" if kind in ("change", "problem") else kind):
            yield f"the code {code!r} is declared as {known[code][0]!r} but given as {kind!r}"


def _is_entry(entry: object) -> bool:
    return isinstance(entry, tuple) and len(entry) == 2 and entry[0] in (*KINDS, "rule")


def _notices(subject: Subject) -> Iterator[Notice]:
    for _, _, written in subject.probed:
        yield from written.notices
    for data in subject.inputs.values():
        for conversation in subject.read(data):
            yield from conversation.notices
            for shape in subject.shapes_for(conversation):
                yield from subject.write(conversation, shape=shape, repair=True).notices
