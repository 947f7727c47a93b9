"""Recognises the format's documents."""

from dragoman import Match, Sample

_CALLS = frozenset({"tools_called", "toolsCalled", "mcp_tools_called", "mcpToolsCalled"})
_CASE_KEYS = _CALLS | {"actual_output", "actualOutput", "expected_tools", "expectedTools"}
_TURN_KEYS = _CALLS | {"retrieval_context", "retrievalContext", "provider_transcript"}
_GOLDEN_KEYS = frozenset({"additional_metadata", "custom_column_key_values"})
_EMPTY_KEYS = frozenset(
    """turns chatbot_role chatbotRole comments context expected_outcome expectedOutcome flaky
    metadata multimodal name scenario tags user_description userDescription voice""".split()
)
_ROLES = frozenset({"user", "assistant"})
_OTHERS_KEYS = frozenset({"tool_calls", "toolCalls", "function_call", "parts", "reasoning_content"})
_TURN_MARKS = _TURN_KEYS | {"turns", "audio"}
CASE_BODIES = ("turns", "input", "scenario")


def is_case(sample: Sample) -> bool:
    first = sample.items[0]
    return first.get("role") is None and any(first.get(key) is not None for key in CASE_BODIES)


def judge_case(sample: Sample) -> Match | None:
    if "deepeval" in sample.packages:
        return Match(Match.CERTAIN, "its classes")
    if sample.top and type(sample.data.get("input")) is str and sample.top & _CASE_KEYS:
        return Match(Match.CERTAIN, "a test case with an input")
    # A golden that is yet to be run has nothing but nulls to show.
    if sample.top & {"input", "scenario"} and sample.data.keys() >= _GOLDEN_KEYS:
        return Match(Match.MARKED, "a golden")
    if "turns" in sample.top and sample.data["turns"] == [] and sample.top <= _EMPTY_KEYS:
        return Match(Match.LIKELY, "a test case without turns")
    return judge_turns(sample)


def judge_turns(sample: Sample) -> Match | None:
    if "deepeval" in sample.packages:
        return Match(Match.CERTAIN, "its classes")
    if sample.keys.isdisjoint(_TURN_MARKS):
        return None
    turns = sample.history("turns")
    roles = turns.values("role")
    if not roles or not roles <= _ROLES or turns.keys & _OTHERS_KEYS:
        return None
    if turns.keys & _TURN_KEYS:
        return Match(Match.MARKED, "turns with tools_called or retrieval_context")
    if "audio" in turns.keys and "mimeType" in turns.inner("audio").keys:
        return Match(Match.MARKED, "turns with audio that has a mimeType")
    if turns is not sample and all(type(turn.get("content")) is str for turn in turns.items):
        return Match(Match.MARKED, "turns of the user and the assistant")
    return None
