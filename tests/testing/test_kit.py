"""Each of the kit's checks fails for an adapter with that fault, and passes without it."""

import copy
import itertools
import json
import threading

import attrs
import pytest

import dragoman
from dragoman import Conversation, Match, Media, Reasoning, Text, ToolCall
from dragoman.testing import AdapterTests
from dragoman.toolkit import Fields, steps

CHECKS = [name for name in vars(AdapterTests) if name.startswith("test_")]
CLASSES = {
    "system": dragoman.SystemMessage,
    "user": dragoman.HumanMessage,
    "assistant": dragoman.AIMessage,
    "tool": dragoman.ToolMessage,
}
LOG = {
    "minutes": [
        {"who": "user", "said": "Is the shop open?", "at": "09:00"},
        {"who": "assistant", "said": "", "did": [{"id": "a", "tool": "hours", "with": {"day": 1}}]},
        {"who": "tool", "re": "a", "said": "Nine to five"},
        {"who": "assistant", "said": "Yes, until five."},
    ]
}


class Sound(dragoman.Adapter):
    name = "minutes"
    description = "A format for these tests"
    shapes = ("log",)
    holds = frozenset({"system", "tool-calls", "call-ids"})
    steps = (steps.known_roles(), steps.pair_results(), steps.call_ids())

    def detect(self, sample):
        return Match(Match.MARKED, "minutes") if "minutes" in sample.top else None

    def read(self, data, context):
        log = Fields(data, context)
        log.need("minutes", list)
        yield Conversation(map(self.read_turn, log.each("minutes")), extras=log.extras())

    def read_turn(self, turn):
        who, said = turn.need("who", str), self.said(turn)
        if who not in CLASSES:
            turn.fail("unknown speaker", "who")
        parts = [Text(said)] if said else []
        for call in turn.each("did"):
            name, id, given = call.need("tool", str), call.take("id", str), call.need("with", dict)
            parts.append(ToolCall(name, id=id, arguments=given, extras=call.extras()))
        known = {"tool_call_id": turn.take("re", str)} if who == "tool" else {}
        return CLASSES[who](parts, **known, extras=self.kept(turn))

    def said(self, turn):
        return turn.need("said", str)

    def kept(self, turn):
        return turn.extras()

    def write(self, conversation, context):
        turns = [context.restore(m, self.write_turn(m, context)) for m in conversation.messages]
        return context.restore(conversation, {"minutes": turns})

    def write_turn(self, message, context):
        turn = {"who": message.role.replace("developer", "system"), "said": context.text(message)}
        if calls := context.blocks(message, {ToolCall: self.write_call}):
            turn["did"] = calls
        if getattr(message, "tool_call_id", None):
            turn["re"] = message.tool_call_id
        return turn

    def write_call(self, call, context):
        return {"id": call.id, "tool": call.name, "with": context.arguments(call)}


class ReadOnly(dragoman.Adapter):
    name, description = Sound.name, Sound.description

    def detect(self, sample):
        return Sound().detect(sample)

    def read(self, data, context):
        return Sound().read(data, context)


def suite(adapter, **members):
    members = {"samples" if adapter.shapes else "readings": [LOG], **members}
    return type("Suite", (AdapterTests,), {"adapter": adapter, **members})()


@pytest.mark.parametrize("adapter", [Sound(), ReadOnly()], ids=["sound", "read-only"])
def test_a_sound_adapter_passes_every_check(adapter):
    tests = suite(adapter)
    for check in CHECKS:
        getattr(tests, check)()
    assert "minutes" not in dragoman.formats()


FAULTS = []


def fails(check, complaint):
    def mark(cls):
        FAULTS.append(pytest.param(cls, f"test_{check}", complaint, id=cls.__name__))
        return cls

    return mark


@fails("is_registered", "'image' is no ability. Did you mean 'images'")
class MisspeltAbility(Sound):
    holds = Sound.holds | {"image"}


@fails("is_registered", "no `description`")
class Undescribed(Sound):
    description = ""


@fails("is_registered", "call it: known_roles()")
class UncalledStep(Sound):
    steps = (steps.known_roles,)


@fails("loads_no_framework", "loading the adapter imports attrs")
class ImportsItsFramework(Sound):
    packages = ("attrs",)


@fails("can_be_pickled", "can't be pickled")
class HoldsALock(Sound):
    def __init__(self):
        self.lock = threading.Lock()


@fails("can_be_pickled", "works differently after pickling")
class ForgetsItsState(Sound):
    def __reduce__(self):
        return ForgetsItsState, ("",)

    def __init__(self, ending="!"):
        self.ending = ending

    def said(self, turn):
        return super().said(turn) + self.ending


@fails("samples_are_detected", "samples[0] isn't read without `source`")
class NeverDetects(Sound):
    def detect(self, sample):
        return None


@fails("samples_are_detected", "its detector failed: KeyError")
class DetectorRaises(Sound):
    def detect(self, sample):
        return sample.data["version"]


@fails("own_output_is_detected", "the shape 'log' of a run with one call isn't read")
class DetectsOnlyItsSample(Sound):
    def detect(self, sample):
        return super().detect(sample) if "at" in sample.inner("minutes").keys else None


@fails("plain_chat_is_not_claimed", "claimed with confidence 0.5")
class ClaimsPlainChat(Sound):
    def detect(self, sample):
        return Match(Match.LIKELY) if "role" in sample.keys else super().detect(sample)


@fails("plain_chat_is_not_claimed", "isn't read without `source`")
class ClaimsPlainChatThatItCannotRead(Sound):
    def detect(self, sample):
        return Match(Match.PLAIN) if "role" in sample.keys else super().detect(sample)


@fails("other_formats_are_not_claimed", "swarm's shape 'messages'")
class ClaimsAnotherFormat(Sound):
    def detect(self, sample):
        is_swarm = {"tool_name", "tool_call_id"} <= sample.keys
        return Match(Match.CERTAIN) if is_swarm else super().detect(sample)


@fails("samples_come_back", "at minutes[0].at, expected '09:00' but got nothing")
class DropsExtras(Sound):
    def kept(self, turn):
        return {}


@fails("samples_come_back", "after being stored")
class KeepsHintsThatAreNoJson(Sound):
    def kept(self, turn):
        return turn.extras(order={1: True})

    def write_turn(self, message, context):
        turn = super().write_turn(message, context)
        return turn | {"odd": True} if "1" in context.hints(message).get("order", ()) else turn


@fails("edits_come_back", "the text of messages[0], the new value isn't read back")
class ReplaysItsInput(Sound):
    def kept(self, turn):
        return turn.extras(original=turn.data)

    def write_turn(self, message, context):
        return context.hints(message).get("original") or super().write_turn(message, context)


@fails("edits_come_back", "the old value 'Is the shop open?' is still in the output")
class KeepsAStaleCopy(Sound):
    def kept(self, turn):
        turn.leave("preview", turn.data["said"])
        return turn.extras()


@fails("edits_come_back", "the output lacks ['09:00']")
class ForgetsExtrasOnceEdited(Sound):
    def kept(self, turn):
        return turn.extras(length=len(turn.data["said"]))

    def write(self, conversation, context):
        turns = [
            context.restore(m, turn) if context.hints(m).get("length") == len(m.text) else turn
            for m in conversation.messages
            for turn in [self.write_turn(m, context)]
        ]
        return {"minutes": turns}


@fails("edits_come_back", "added at the end aren't read back")
class WritesOnlyWhatItRead(Sound):
    def write(self, conversation, context):
        return {"minutes": super().write(conversation, context)["minutes"][:4]}


@fails("unknown_keys_are_kept", "a new key at minutes[0] vanishes")
class KeepsOnlyKnownKeys(Sound):
    def kept(self, turn):
        turn.ignore(*[key for key in turn.data if key != "at"])
        return turn.extras()


@fails("unknown_keys_are_kept", "in readings[0], a new key")
class ReadOnlyAndForgetful(ReadOnly):
    def read(self, data, context):
        return DropsExtras().read({"minutes": data["minutes"]}, context)


@fails("nothing_is_lost_silently", "image by url in the tool message (shape 'log') is neither")
class TakesWhatItDoesNotWrite(Sound):
    def write_turn(self, message, context):
        for part in message.parts:
            if isinstance(part, Media) and part.url and message.role == "tool":
                context.take(part)
        return super().write_turn(message, context)


@fails("nothing_is_lost_silently", "the mark of a failed result")
class HidesErrors(Sound):
    holds = Sound.holds | {"tool-errors"}


@fails("nothing_is_lost_silently", "reasoning (shape 'log') became visible text")
class ShowsReasoning(Sound):
    def write_turn(self, message, context):
        thoughts = context.blocks(message, {Reasoning: lambda part, _: part.text})
        turn = super().write_turn(message, context)
        return turn | {"said": "".join([*thoughts, turn["said"]])}


@fails("nothing_is_lost_silently", "the link to its call of a result out of order")
class MispairsResults(Sound):
    holds = Sound.holds - {"call-ids"}
    steps = (steps.known_roles(),)

    def write_turn(self, message, context):
        return {k: v for k, v in super().write_turn(message, context).items() if k != "re"}


@fails("nothing_is_lost_silently", "the role 'critic' (shape 'log') can't be read")
class WritesWhatItCannotRead(Sound):
    steps = ()


@fails("nothing_is_lost_silently", "reads as no messages")
class ReadsNothing(ReadOnly):
    def read(self, data, context):
        yield Conversation()


@fails("holds_is_true", "`holds` has 'images', but that is never read back")
class Overstates(Sound):
    holds = Sound.holds | {"images"}


@fails("holds_is_true", "`holds` lacks 'system'")
class Understates(Sound):
    holds = Sound.holds - {"system"}


@fails("holds_is_true", "text in the user message isn't read back as it was")
class ManglesText(Sound):
    def write_turn(self, message, context):
        turn = super().write_turn(message, context)
        return turn | {"said": json.dumps(turn["said"])[1:-1]}


@fails("holds_is_true", "`write` but no `shapes`")
class ForgetsItsShapes(Sound):
    shapes = ()


@fails("output_keeps_the_rules", "unreported problem empty-message")
class LeavesEmptyTurns(Sound):
    steps = (*Sound.steps, steps.drop_blank())

    def write_turn(self, message, context):
        return super().write_turn(message, context) | {"said": ""}


@fails("output_keeps_the_rules", "has a bytes at seal")
class WritesBytes(Sound):
    def write(self, conversation, context):
        return super().write(conversation, context) | {"seal": b"x"}


@fails("notices_are_declared", "the code 'time-guessed' isn't declared")
class InventsACode(Sound):
    def said(self, turn):
        turn.context.note("change", "time-guessed", "a time was guessed")
        return super().said(turn)


@fails("notices_are_declared", "declared as 'detail' but given as 'change'")
class MisstatesAKind(InventsACode):
    codes = {"time-guessed": ("detail", "A time was guessed.")}


@fails("notices_are_declared", "its kind is one of")
class MalformedCodes(Sound):
    codes = {"time-guessed": "A time was guessed."}


@fails("nulls_read_as_absent", "with null for absent keys, reads differently")
class GoesByPresence(Sound):
    def said(self, turn):
        return "" if "did" in turn.data else super().said(turn)


@fails("nulls_read_as_absent", "with null for absent keys, isn't read without `source`")
class DetectsByPresence(Sound):
    def detect(self, sample):
        turns = sample.inner("minutes").items
        return super().detect(sample) if turns and "did" not in turns[0] else None


@fails("input_is_unchanged", "`read` changed samples[0]: at minutes[0].at")
class ReaderPops(Sound):
    def kept(self, turn):
        turn.data.pop("at", None)
        return turn.extras()


@fails("input_is_unchanged", "`detect` changed samples[0]")
class DetectorWrites(Sound):
    def detect(self, sample):
        if sample.top:
            sample.data["seen"] = True
        return super().detect(sample)


@fails("output_is_repeatable", "differs the second time")
class CountsItsCalls(Sound):
    counter = itertools.count()

    def write_call(self, call, context):
        return super().write_call(call, context) | {"n": next(self.counter)}


@fails("output_is_repeatable", "share the object at tags")
class SharesAList(Sound):
    tags = []

    def write(self, conversation, context):
        return super().write(conversation, context) | {"tags": self.tags}


@fails("damage_gives_a_clear_error", "nothing at minutes[0].said: KeyError: 'said'")
class IndexesUnchecked(Sound):
    def said(self, turn):
        return turn.data["said"] and super().said(turn)


@fails("damage_gives_a_clear_error", "the wrong value was read into the conversation")
class LetsAnyTypeThrough(Sound):
    def said(self, turn):
        return turn.need("said", object)


@fails("damage_gives_a_clear_error", "its detector failed")
class DetectorIndexesUnchecked(Sound):
    def detect(self, sample):
        return super().detect(sample) if sample.top and sample.data["minutes"][0]["who"] else None


@pytest.mark.parametrize(("faulty", "check", "complaint"), FAULTS)
def test_a_fault_is_found_and_explained(faulty, check, complaint):
    with pytest.raises(pytest.fail.Exception) as failure:
        getattr(suite(faulty()), check)()
    assert complaint in str(failure.value)
    assert "\nTo fix: " in str(failure.value)


def test_every_check_has_a_fault_here():
    assert {fault.values[1] for fault in FAULTS} == set(CHECKS) - {
        # test_pairs.py and test_dialects.py have the faults for these.
        "test_inputs_say_what_is_expected",
        "test_streams_read_as_their_responses",
        "test_base_format_is_not_taken_over",
    }


def test_a_crash_on_a_sample_fails_with_its_cause():
    with pytest.raises(AssertionError, match=r"PluginError.*KeyError: 'said'"):
        suite(IndexesUnchecked(), samples=[{"minutes": [{"who": "user"}]}]).test_samples_come_back()


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"samples": []}, "Set `samples` to a list"),
        ({"readings": [{"minutes": 5}]}, r"readings\[0\] can't be read: minutes: expected a list"),
        ({"samples": [[LOG, LOG]]}, "Move it to `readings`"),
        ({"samples": [json.dumps(LOG)]}, "Move it to `readings`"),
        ({"samples": LOG}, "Set `samples` to a list"),
        ({"adapter": None, "format": "minutes"}, "No installed package has the format 'minutes'"),
    ],
)
def test_no_check_passes_with_nothing_to_test(members, complaint):
    tests = type("Suite", (AdapterTests,), {"adapter": Sound(), "samples": [LOG], **members})()
    for check in CHECKS:
        with pytest.raises(pytest.fail.Exception, match=complaint):
            getattr(tests, check)()


def test_readings_may_be_text_or_live_objects():
    @attrs.frozen
    class Log:
        minutes: list

    tests = suite(Sound(), readings=[json.dumps(LOG).encode(), Log(copy.deepcopy(LOG["minutes"]))])
    for check in CHECKS:
        getattr(tests, check)()
