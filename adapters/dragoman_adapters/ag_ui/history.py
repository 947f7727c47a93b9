"""Squares the history that a client sends with the one that the stream has built so far."""

import json
from typing import Any

from dragoman.toolkit import from_text

Draft = dict[str, Any]  # A message or a call, in the protocol's own form.
_Said = tuple[str, ...]

_SPEAKERS = ("user", "assistant", "tool")


def calls_in(draft: Draft) -> list[Draft]:
    key = "tool_calls" if draft.get("toolCalls") is None else "toolCalls"
    calls: list[Draft] = draft.get(key) or []
    return calls if draft["role"] == "assistant" else []


def left_out(old: list[Draft], new: list[Draft]) -> list[Draft]:
    """The old messages that say something which no new one says. An activity may be updated."""
    kept = {item for draft in new for item in _said(draft)}
    updated = {str(draft.get("id")) for draft in new if draft["role"] == "activity"}
    return [
        draft
        for draft in old
        if not kept.issuperset(_said(draft))
        and not (draft["role"] == "activity" and str(draft.get("id")) in updated)
    ]


def without_replays(drafts: list[Draft]) -> list[Draft]:
    """A run that resumes after an approval may stream the waiting call again."""
    waiting: dict[_Said, Any] = {}  # Each call's id, by what it says.
    out = []
    for draft in drafts:
        if draft["role"] == "tool":
            id = draft.get("toolCallId") or draft.get("tool_call_id")
            waiting = {said: other for said, other in waiting.items() if other != id}
        calls = [(_said({"role": "assistant", "toolCalls": [c]}), c) for c in calls_in(draft)]
        new = [call for said, call in calls if said not in waiting]
        waiting |= {said: call["id"] for said, call in calls}
        if len(new) == len(calls):
            out.append(draft)
        elif new or draft.get("content"):
            out.append({k: v for k, v in draft.items() if k != "tool_calls"} | {"toolCalls": new})
    return out


def merge_histories(held: list[Draft], given: list[Draft], *, resumes: bool) -> list[Draft]:
    """The history that a run goes on from.

    From where the two first meet, the input decides which turns there are. Clients seldom send
    back all that stands between turns, such as reasoning, so that is kept.
    """
    at = _meeting(held, given)
    out = held[:at]
    seen = {_label(draft) for draft in out if not _is_turn(draft)}
    between = {
        (d["role"], str(d["id"])): _said(d) for d in given if d.get("id") and not _is_turn(d)
    }

    def keep(drafts: list[Draft]) -> None:
        for draft in drafts:
            if _is_turn(draft):
                out.append(draft)
            elif (label := _label(draft)) not in seen:
                seen.add(label)
                if between.get((draft["role"], label[0]), label[1]) == label[1]:
                    out.append(draft)

    turn = _next_turn(held, at)
    for draft in given:
        place = turn if _is_turn(draft) else at
        if place < len(held) and _said(held[place]) == _said(draft):
            keep(held[at:place])
            out.append(held[place])
            at, turn = place + 1, _next_turn(held, place + 1)
        elif _is_turn(draft):
            if turn == len(held) or resumes:
                keep(held[at:])
                at = turn = len(held)
            out.append(draft)
        else:
            keep([draft])
    if turn == len(held) or resumes:
        keep(held[at:])
    return out


def _meeting(held: list[Draft], given: list[Draft]) -> int:
    """Where in `held` the input begins: at the end, if it has only new messages."""
    by_id: dict[tuple[str, str | None], int] = {}
    by_words: dict[_Said, int] = {}
    for index, draft in enumerate(held):
        if _is_turn(draft):
            by_id.setdefault((draft["role"], draft.get("id") or ""), index)
            by_words.setdefault(_said(draft), index)
    turns = [(d["role"], d.get("id") or None, _said(d)) for d in given if _is_turn(d)]
    # A user may well say the same thing twice, so words count only in what is plainly a history.
    if not any(role == "assistant" or (role, id) in by_id for role, id, _ in turns):
        return len(held)
    for role, id, said in turns:
        if (at := by_id.get((role, id), by_words.get(said))) is not None:
            while at and not _is_turn(held[at - 1]):
                at -= 1
            return at
    return len(held)


def _next_turn(drafts: list[Draft], at: int) -> int:
    while at < len(drafts) and not _is_turn(drafts[at]):
        at += 1
    return at


def _is_turn(draft: Draft) -> bool:
    if draft["role"] == "assistant":
        return bool(calls_in(draft) or draft.get("content"))
    return draft["role"] in _SPEAKERS


def _label(draft: Draft) -> tuple[str, _Said]:
    return str(draft.get("id")), _said(draft)


def _said(draft: Draft) -> _Said:
    """A message's text and each of its calls, without the spelling that clients differ in."""
    content, items = draft.get("content"), []
    if type(content) is str and content:
        content = [{"type": "text", "text": content}]
    if draft["role"] == "tool":
        answers = draft.get("toolCallId") or draft.get("tool_call_id")
        items.append(["tool", answers, content or None, draft.get("error")])
    elif content:
        items.append([draft["role"], content])
    for call in calls_in(draft):
        text = call["function"]["arguments"] or "{}"
        items.append(["call", call["id"], call["function"]["name"], from_text(text, text)])
    return tuple(json.dumps(_ordered(item)) for item in items)


def _ordered(value: Any) -> Any:
    if type(value) is dict:
        return {str(key): _ordered(value[key]) for key in sorted(value, key=str)}
    return [_ordered(item) for item in value] if type(value) is list else value
