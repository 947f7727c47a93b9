"""A rollout file: items of the Responses API, among events that repeat them for the screen."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Part,
    ReadContext,
    Reasoning,
    Text,
    ToolMessage,
)
from dragoman.toolkit import Fields, dig, parse_if_text

from ..common import issuer_of
from ..common.agent_logs import Injected, Log, RecordTypes, Reply, Thread, take_time
from ..openai_responses import read_items
from .usage import counts_in, usage_of

_INJECTED = Injected(
    tags=(
        "environment_context user_instructions user_shell_command user_action turn_aborted skill "
        "subagent_notification model_switch current_time_reminder codex_internal_context "
        "goal_context recommended_plugins"
    ).split(),
    openings=(
        "# AGENTS.md instructions",
        "Another language model started to solve this problem",
        "You were originally given instructions from a user over one or more turns",
        "Warning: apply_patch was requested via",
        "Warning: The maximum number of unified exec processes",
        "Warning: Your account was flagged for potentially high-risk",
    ),
    preamble=r"(?s)(?:# (?:Context from my IDE|Files mentioned).*?)?## My request for Codex:",
)
_IMAGE_TAG = re.compile(r"<image(?: name=[^<>]*)?>|</image>")
_EXIT_CODE = re.compile(
    r"Exit code: (-?\d+)\n|(?:Chunk ID: .*\n)?Wall time: .*\nProcess exited with code (-?\d+)\n"
    r'|\{"output":.*"metadata":\s*\{"exit_code":\s*(-?\d+)'
)
_FOR_THE_SCREEN = (
    "task_started task_complete turn_started turn_complete turn_aborted turn_diff plan_update "
    "context_compacted item_started item_completed entered_review_mode exited_review_mode "
    "agent_reasoning_raw_content agent_reasoning_section_break undo_completed thread_name_updated "
    "session_configured background_event warning stream_error view_image_tool_call step"
).split()


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    log, known = Log(context), dict[str, tuple[Thread, list[Any]]]()
    for records in _sessions(data if type(data) is list else [data]):
        header = next((_payload(r) for r in records if dig(r, "type") == "session_meta"), {})
        id, parent_id = str(header.get("id")), str(_parent_id(header))
        if parent_id in known:
            parent, inherited = known[parent_id]
            log.main = parent.parent or parent
            thread = log.sub_agent(object())
            thread.describe(parent_call_id=_spawning_call(inherited, id))
            is_marked = header.get("subagent_history_start_ordinal") is not None
            if header.get("forked_from_id") == parent_id and not is_marked:
                records = _without_copy(records, inherited)
        else:
            thread = log.new_session()
        if header:
            known[id] = thread, records
        _Session(records).read(log, thread)
    log.link("message")
    return log.conversations()


def _parent_id(header: dict[str, Any]) -> Any:
    return dig(header, "source", "subagent", "thread_spawn", "parent_thread_id")


def _spawning_call(records: list[Any], agent: str) -> Any:
    """The first result that names a sub-agent is that of the call that started it."""
    results = (item for item in map(_payload, records) if type(item.get("output")) is str)
    named = (item for item in results if agent in item["output"])
    return next(
        (r.get("call_id") for r in named if dig(parse_if_text(r["output"]), "agent_id")), None
    )


def _without_copy(records: list[Any], inherited: list[Any]) -> list[Any]:
    """A forked sub-agent's header, and what follows the copy of its parent's history."""
    originals, end = map(_payload, inherited), 1
    while end < len(records) and _payload(records[end]) in originals:
        end += 1
    contexts = [record for record in records[1:end] if dig(record, "type") == "turn_context"]
    return [records[0], *contexts, *records[end:]]


def _sessions(records: list[Any]) -> list[list[Any]]:
    """Each session's own records. A fork goes on with a copy of its parent's, header included."""
    sessions: list[list[Any]] = [[]]
    header: dict[str, Any] = {}
    for record in records if any(map(_payload, records)) else map(_enveloped, records):
        if type(record) is dict:
            start, ordinal = header.get("subagent_history_start_ordinal"), record.get("ordinal")
            if record.get("type") == "session_meta":
                if _is_known(_payload(record), header):
                    header["forked_from_id"] = _payload(record).get("forked_from_id")
                    continue
                if header:
                    sessions.append([])
                header = dict(_payload(record))
            elif type(start) is int and type(ordinal) is int and ordinal < start:
                continue
        sessions[-1].append(record)
    return sessions


def _is_known(payload: dict[str, Any], header: dict[str, Any]) -> bool:
    return bool(header) and payload.get("id") in (header.get("id"), header.get("forked_from_id"))


def _enveloped(record: Any) -> Any:
    """A record of the oldest files, as today's would have it."""
    if type(record) is not dict:
        return record
    if record.get("record_type"):
        return {"type": "state"}
    return {"type": "response_item" if record.get("type") else "session_meta", "payload": record}


def _payload(record: Any) -> dict[str, Any]:
    payload = record.get("payload") if type(record) is dict else None
    return payload if type(payload) is dict else {}


def _type(record: dict[str, Any]) -> object:
    kind, inner = record.get("type"), str(_payload(record).get("type"))
    if kind == "event_msg":
        return "event step" if inner.endswith(("_begin", "_end", "_delta")) else f"event {inner}"
    return inner if inner == "ghost_snapshot" else kind


def _texts(item: dict[str, Any]) -> list[str]:
    blocks = item["content"] if type(item.get("content")) is list else []
    return [b["text"] for b in blocks if type(b) is dict and type(b.get("text")) is str]


class _Session:
    """Reads one session. Its events count only for a role whose items it lacks."""

    def __init__(self, records: list[Any]) -> None:
        self._records = records
        self._total, self._placed, self._unplaced = Counter[str](), Counter[str](), Counter[str]()
        items = [
            _payload(r) for r in records if type(r) is dict and r.get("type") == "response_item"
        ]
        typed = (text for item in items if item.get("role") == "user" for text in _texts(item))
        self._has_prompts = not all(map(_INJECTED.is_all, typed))
        self._has_reasoning = any(item.get("type") == "reasoning" for item in items)
        self._answers = {"".join(_texts(item)) for item in items if item.get("role") == "assistant"}

    def read(self, log: Log, thread: Thread) -> None:
        types: RecordTypes = {
            "session_meta": _header,
            "turn_context": _context,
            "response_item": self._item,
            "compacted": _compacted,
            "event user_message": None if self._has_prompts else _prompt,
            "event agent_message": self._answer,
            "event agent_reasoning": None if self._has_reasoning else _thought,
            "event token_count": self._tokens,
            "event thread_rolled_back": _rolled_back,
            "event error": _error,
            **dict.fromkeys(["state", "ghost_snapshot", *(f"event {e}" for e in _FOR_THE_SCREEN)]),
        }
        log.read_into(thread, self._records, types, type_of=_type)
        self._place(next((t for t in reversed(thread.turns) if isinstance(t, Reply)), None))

    def _item(self, record: Fields, thread: Thread) -> None:
        time = take_time(record)
        record.ignore("ordinal")
        for message in read_items([record.one("payload")], issuer_of(thread.model, "openai")):
            if type(message) is AIMessage:
                reply = thread.add_parts(message.parts, time)
                reply.keep(record)
                self._place(reply)
            elif type(message) is HumanMessage:
                thread.user(_without_image_tags(message.parts), time, record, _INJECTED)
            elif type(message) is ToolMessage and _has_failed(message):
                thread.add(attrs.evolve(message, time=time, is_error=True))
            else:
                thread.add(attrs.evolve(message, time=time))

    def _answer(self, record: Fields, thread: Thread) -> None:
        text = _event(record).need("message", str)
        if not self._answers:
            thread.add_parts([Text(text)], take_time(record)).keep(record)
        elif text not in self._answers:
            message = "the screen showed a text that is not among the model's items"
            thread.note("content", "copy-dropped", message, text)

    def _tokens(self, record: Fields, thread: Thread) -> None:
        """Each count is sent several times, and so is new only if the running total moved."""
        info = _event(record).child("info").data
        total = counts_in(info.get("total_token_usage"))
        if not total or total != self._total:
            self._unplaced.update(counts_in(info.get("last_token_usage")) or total - self._total)
            self._total = total or self._total
            self._place(thread.last_reply)

    def _place(self, reply: Reply | None) -> None:
        """Some versions write a count before the reply that it is for."""
        if self._unplaced and reply:
            if reply.usage:
                self._unplaced.update(self._placed)
            self._placed, self._unplaced = self._unplaced, Counter()
            reply.usage = usage_of(self._placed)


def _without_image_tags(parts: Sequence[Part]) -> Sequence[Part]:
    """Codex puts a tag before and after each attached image."""
    if all(type(part) is Text for part in parts):
        return parts
    return [part for part in parts if not (type(part) is Text and _IMAGE_TAG.fullmatch(part.text))]


def _has_failed(result: ToolMessage) -> bool:
    found = _EXIT_CODE.match(result.text)
    return found is not None and any(code not in (None, "0") for code in found.groups())


def _event(record: Fields) -> Fields:
    event = record.child("payload")
    event.ignore("type")
    return event


def _header(record: Fields, thread: Thread) -> None:
    header = record.child("payload")
    data = header.data
    thread.describe(
        session_id=data.get("id"),
        cwd=data.get("cwd"),
        git_branch=header.child("git").data.get("branch"),
        agent_version=data.get("cli_version"),
    )
    if origin := dig(data, "source", "subagent"):
        thread.describe(agent=data.get("agent_role") or data.get("agent_nickname") or origin)
        thread.describe(agent="sub-agent", parent_session_id=_parent_id(data))
    # The older `instructions` are the user's, which an item repeats.
    if text := header.child("base_instructions").take("text", str):
        thread.system(text, take_time(record))


def _context(record: Fields, thread: Thread) -> None:
    context, thread.last_reply = record.child("payload"), None
    thread.model = context.take("model", str) or thread.model
    thread.describe(cwd=context.data.get("cwd"))


def _compacted(record: Fields, thread: Thread) -> None:
    """Its `replacement_history` repeats turns that were read where they happened."""
    thread.system(record.child("payload").take("message", str) or "", take_time(record))


def _prompt(record: Fields, thread: Thread) -> None:
    thread.user(_event(record).need("message", str), take_time(record), record, _INJECTED)


def _thought(record: Fields, thread: Thread) -> None:
    thread.add_parts([Reasoning(_event(record).need("text", str))], take_time(record))


def _rolled_back(record: Fields, thread: Thread) -> None:
    thread.rewind(_event(record).need("num_turns", int))


def _error(record: Fields, thread: Thread) -> None:
    thread.note("problem", "stream-error", "Codex reported an error", _event(record).data)
