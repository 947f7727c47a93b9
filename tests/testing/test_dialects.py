"""A dialect must leave its base's documents to its base."""

import pytest
from tests.testing.test_kit import suite

import dragoman
from dragoman import Match
from dragoman_adapters.openai_chat import OpenAIChat

CHAT = {"messages": [{"role": "user", "content": "Hi"}]}


class Inherits(OpenAIChat):
    name = "acme"


class Outbids(Inherits):
    def detect(self, sample):
        is_marked = "tool_calls" in sample.history("messages").keys
        return Match(Match.CERTAIN, "calls") if is_marked else None


class Wraps(dragoman.Adapter):
    name, dialect_of, shapes = "acme", "openai-chat", ("request",)
    detect = Outbids.detect

    def read(self, data, context):
        return context.read(data, "openai-chat")


@pytest.mark.parametrize("dialect", [Outbids, Wraps])
def test_a_takeover_is_flagged(dialect):
    with pytest.raises(pytest.fail.Exception, match=r"openai-chat's .* is now detected as acme"):
        suite(dialect(), samples=[CHAT]).test_base_format_is_not_taken_over()


def test_an_inherited_detector_takes_nothing_over():
    tests = suite(Inherits(), samples=[CHAT])
    tests.test_base_format_is_not_taken_over()
    assert tests._subject().registry.detect(CHAT).format == "openai-chat"
