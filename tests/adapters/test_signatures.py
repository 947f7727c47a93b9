"""A signature goes back only to its issuer, whichever formats it passes through."""

import json

import pytest

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Reasoning, Signature, Text, ToolCall

# Valid base64 in both alphabets, so that no format respells it.
TOKEN = "U2lnbmVkQnlJdHNNYWtlcjAx"
WRITABLE = [info.name for info in dragoman.describe() if info.shapes]
# Whose signatures each service takes when no model is named.
SERVICES = {
    "anthropic": {"anthropic"},
    "gemini": {"google"},
    "openai-responses": {"openai"},
    "bedrock": set(),
    "openai-chat": set(),
    "mistral": set(),
}
ASK = {"role": "user", "content": "Count."}


def converse(model, reasoning):
    answer = {"role": "assistant", "content": [{"reasoningContent": reasoning}, {"text": "7"}]}
    return {
        "modelId": model,
        "messages": [{"role": "user", "content": [{"text": "Count."}]}, answer],
    }


def messages(model, thinking):
    answer = {"role": "assistant", "content": [thinking, {"type": "text", "text": "7"}]}
    return {"model": model, "max_tokens": 9, "messages": [ASK, answer]}


def contents(part):
    return {
        "contents": [
            {"role": "user", "parts": [{"text": "Count."}]},
            {"role": "model", "parts": [part]},
        ]
    }


def by_hand(issuer):
    signature = Signature(issuer, value=TOKEN)
    parts = [
        Reasoning("Hm.", signature=signature),
        Reasoning(signature=signature, redacted=True),
        Text("Wait.", signature=signature),
        ToolCall("count", id="call00001", signature=signature),
    ]
    result = dragoman.ToolMessage("7", tool_call_id="call00001")
    return Conversation([HumanMessage("Count."), AIMessage(parts), result, AIMessage("7")])


THINKING = {"type": "thinking", "thinking": "Hm.", "signature": TOKEN}
REASONING = {"reasoningText": {"text": "Hm.", "signature": TOKEN}}
ENCRYPTED = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": TOKEN}
DETAIL = {"type": "reasoning.encrypted", "data": TOKEN, "format": "xai-responses-v1"}
ORIGINS = [
    ("anthropic", "anthropic", messages("claude-sonnet-4-5", THINKING)),
    (
        "anthropic",
        "anthropic",
        messages("claude-opus-4-1", {"type": "redacted_thinking", "data": TOKEN}),
    ),
    ("minimax", "anthropic", messages("MiniMax-M2", THINKING)),
    ("anthropic", "bedrock", converse("us.anthropic.claude-sonnet-4-5-v1:0", REASONING)),
    ("amazon", "bedrock", converse("us.amazon.nova-2-lite-v1:0", {"redactedContent": TOKEN})),
    ("google", "gemini", contents({"text": "7", "thoughtSignature": TOKEN})),
    (
        "google",
        "gemini",
        contents({"functionCall": {"name": "n", "args": {}}, "thoughtSignature": TOKEN}),
    ),
    (
        "openai",
        "openai-responses",
        {"input": [ASK, ENCRYPTED, {"role": "assistant", "content": "7"}]},
    ),
    (
        "xai",
        "openai-chat",
        [ASK, {"role": "assistant", "content": "7", "reasoning_details": [DETAIL]}],
    ),
    *((issuer, None, by_hand(issuer)) for issuer in ("anthropic", "google", "openai", "acme")),
]


def issuers_in(data, format):
    """Who the token passes for in this document: nobody if it isn't there, "?" if it is hidden."""
    if TOKEN not in json.dumps(data):
        return set()
    parts = [part for message in dragoman.read(data, format).messages for part in message.parts]
    return {p.signature.issuer for p in parts if p.signature and TOKEN in p.signature.value} or {
        "?"
    }


@pytest.fixture(scope="module", params=WRITABLE)
def stored(request):
    """Each origin as one format holds it. A token that didn't get there can't get further."""
    source = request.param
    written = [
        (issuer, format, dragoman.convert(data, to=source, source=format).data)
        for issuer, format, data in ORIGINS
    ]
    return source, [each for each in written if TOKEN in json.dumps(each[2])]


def test_a_format_never_passes_a_signature_off_as_anothers(stored):
    source, documents = stored
    assert [
        (i, found) for i, _, data in documents if (found := issuers_in(data, source)) != {i}
    ] == []


@pytest.mark.parametrize("repair", [False, True])
def test_a_signature_reaches_no_other_issuer(stored, repair):
    source, documents = stored
    leaks = []
    for issuer, origin, data in documents:
        # The canonical format gives a request back whole, to the model or gateway that it names.
        for target in sorted(set(WRITABLE) - {source, origin if source == "dragoman" else None}):
            written = dragoman.convert(data, to=target, source=source, repair=repair)
            found = issuers_in(written.data, target)
            if found - ({issuer} & SERVICES.get(target, {issuer})):
                leaks.append(f"{issuer}'s reaches {target} as {found}")
            elif not found and TOKEN not in json.dumps([n.value for n in written.notices]):
                leaks.append(f"{issuer}'s is lost on the way to {target} without a notice")
    assert leaks == []


@pytest.mark.parametrize("target", ["anthropic", "gemini", "openai-responses"])
def test_a_signature_does_reach_its_own_issuer(target):
    own = [data for issuer, format, data in ORIGINS if format and {issuer} == SERVICES[target]]
    assert own
    for data in own:
        assert issuers_in(dragoman.convert(data, to=target).data, target) == SERVICES[target]


@pytest.mark.parametrize("target", ["anthropic", "bedrock"])
def test_the_option_issuer_decides(target):
    for issuer, arrives in (("minimax", True), ("anthropic", False)):
        request = messages("MiniMax-M2", THINKING)
        written = dragoman.convert(request, to=target, options={"issuer": issuer})
        assert (TOKEN in json.dumps(written.data)) is arrives
