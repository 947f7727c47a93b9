"""Pairs catch readers that lose what a response or a stream says."""

import pytest
from tests.testing.test_kit import CHECKS, LOG, Sound, suite

from dragoman import AIMessage, Conversation, Match, Text, ToolCall
from dragoman.toolkit import Fields

CALL = {"id": "a", "tool": "hours", "with": {"day": 1}}
RESPONSE = {"reply": [{"said": "Let me look.", "did": [CALL]}]}
STREAM = {"reply": [{"said": "Let me "}, {"said": "look.", "did": [CALL]}]}
TURN = AIMessage(["Let me look.", ToolCall("hours", id="a", arguments={"day": 1})])
PAIRS = {"expected": [(RESPONSE, [TURN])], "streams": [(STREAM, RESPONSE)]}


class Replies(Sound):
    def detect(self, sample):
        return Match(Match.MARKED, "reply") if "reply" in sample.top else super().detect(sample)

    def read(self, data, context):
        reply = Fields(data, context)
        if not (deltas := reply.each("reply")):
            yield from super().read(data, context)
            return
        text = self.join([delta.need("said", str) for delta in deltas])
        calls = [call for delta in deltas for call in self.calls(delta)]
        aside = {"deltas": [rest for delta in deltas if (rest := delta.rest())]}
        turn = AIMessage([Text(text), *calls], model="clerk-1")
        yield Conversation([turn], extras=reply.extras(aside, derived=True))

    def join(self, texts):
        return "".join(texts)

    def calls(self, delta):
        for call in delta.each("did"):
            name, id, given = call.need("tool", str), call.take("id", str), call.need("with", dict)
            yield ToolCall(name, id=id, arguments=given, extras=call.extras())


class LosesCalls(Replies):
    def calls(self, delta):
        delta.ignore("did")
        return []


class KeepsTheLastDelta(Replies):
    def join(self, texts):
        return texts[-1]


def failures(adapter, **members):
    tests, found = suite(adapter, **members), {}
    for check in CHECKS:
        try:
            getattr(tests, check)()
        except pytest.fail.Exception as failure:
            found[check] = str(failure)
    return found


def test_a_right_reader_passes():
    assert failures(Replies(), **PAIRS) == {}


@pytest.mark.parametrize(
    ("faulty", "check", "complaint"),
    [
        (LosesCalls, "test_inputs_say_what_is_expected", "at messages[0].parts[1], expected {"),
        (KeepsTheLastDelta, "test_streams_read_as_their_responses", "but got 'look.'"),
    ],
)
def test_only_a_pair_shows_the_loss(faulty, check, complaint):
    found = failures(faulty(), **PAIRS)
    assert list(found) == [check]
    assert complaint in found[check]


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([AIMessage(TURN.parts, model="clerk-2")], "model, expected 'clerk-2' but got 'clerk-1'"),
        ([AIMessage("Let me look.")], r"parts\[1\], expected nothing"),
        ([TURN, TURN], r"messages\[1\], expected .* but got nothing"),
        ([], r"messages\[0\], expected nothing"),
        (["Let me look."], "a list of dragoman's messages"),
    ],
)
def test_any_other_expectation_fails(messages, complaint):
    with pytest.raises(pytest.fail.Exception, match=complaint):
        suite(Replies(), expected=[(RESPONSE, messages)]).test_inputs_say_what_is_expected()


def test_a_pair_that_says_nothing_fails():
    empty = {"minutes": []}
    with pytest.raises(pytest.fail.Exception, match="reads as nothing"):
        suite(Replies(), streams=[(empty, empty)]).test_streams_read_as_their_responses()


@pytest.mark.parametrize("name", ["expected", "streams"])
def test_a_bare_input_is_no_pair(name):
    with pytest.raises(pytest.fail.Exception, match=f"Set `{name}` to a list of pairs"):
        suite(Replies(), **{name: [LOG]}).test_is_registered()


def test_paired_inputs_meet_the_other_checks():
    class Undetected(Replies):
        detect = Sound.detect

    with pytest.raises(pytest.fail.Exception, match=r"streams\[0\] isn't read without"):
        suite(Undetected(), **PAIRS).test_samples_are_detected()
