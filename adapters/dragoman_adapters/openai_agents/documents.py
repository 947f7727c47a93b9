"""Opens the envelopes, and adds to each turn what they know of it: its agent and its usage."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, HumanMessage, Message, ReadContext, Usage
from dragoman.toolkit import Fields, derived_extras, merge_objects, without_nulls

from ..common import read_usage
from ..openai_responses import OpenAIResponses, read_items
from .detect import ITEM_LISTS

_SUMMARY = "\n<CONVERSATION HISTORY>\n"  # What `nest_handoff_history` opens its transcript with.
_DETAILS = ("input_tokens_details", "output_tokens_details")
_COPIES = ("last_model_response", "last_processed_response", "generated_session_item_indexes")


def read_history(data: Any, context: ReadContext) -> Iterable[Conversation]:
    """Anything without an envelope of the SDK's is a document of the Responses API."""
    return OpenAIResponses().read(data, context)


def read_run(data: Any, context: ReadContext) -> Conversation:
    """A result or a state, as the history that `to_input_list` would give."""
    run = Fields(data, context)
    messages = _read_input(run, "input" if "new_items" in run.data else "original_input")
    key = next((key for key in ITEM_LISTS if run.data.get(key)), ITEM_LISTS[0])
    # A hand-off that nests the history has copied these into the input.
    moved = {ref.take("index", int) for ref in run.each("nested_history_owned_session_item_refs")}
    aside: dict[str, Any] = {}
    generated = read_generated(
        [item for i, item in enumerate(run.each(key)) if i not in moved], aside
    )
    responses = run.each("raw_responses") + run.each("model_responses")
    messages += _with_responses(generated, responses, aside)
    messages += _read_input(run, "pending_input")
    _report_history(run, responses)
    for message in messages:
        if message.role == "assistant" and _SUMMARY in message.text:
            text = "a hand-off replaced the earlier turns and calls with this summary"
            run.context.note("problem", "calls-missing", text, at=message)
    if run.take("is_complete", bool) is False:
        run.context.note("problem", "stream-cut-off", "this streamed run hasn't finished")
    run.ignore(*ITEM_LISTS, *_COPIES)
    return Conversation(messages, extras=run.extras(merge_objects(run.rest(), aside), derived=True))


def read_run_items(data: Any, context: ReadContext) -> Conversation:
    aside: dict[str, Any] = {}
    items = context.each(data)
    messages = read_generated(items, aside)
    for _, group in _by_speaker(items):
        raws = [item.one("raw_item").data for item in group]
        if any(_may_be_two_runs(*pair) for pair in pairwise(raws)):
            text = "two messages in a row were read as one turn; read each run's items apart"
            context.note("problem", "runs-joined", text)
            break
    return Conversation(messages, extras=derived_extras(context, aside))


def _read_input(run: Fields, key: str) -> list[Message]:
    if type(run.data.get(key)) is str:
        return [HumanMessage(run.need(key, str) or ())]
    return read_items(run.each(key))


def read_generated(items: list[Fields], aside: dict[str, Any]) -> list[Message]:
    """What the run itself made. An item that asks for approval only repeats its call."""
    messages: list[Message] = []
    generated = [item for item in items if item.data.get("type") != "tool_approval_item"]
    for agent, wrappers in _by_speaker(generated):
        for message in read_items([item.one("raw_item") for item in wrappers], one_turn=True):
            is_named = agent and isinstance(message, AIMessage)
            messages.append(attrs.evolve(message, name=agent) if is_named else message)
        for item in wrappers:
            set_aside(item, aside)
    return messages


def _by_speaker(items: list[Fields]) -> list[tuple[str | None, list[Fields]]]:
    """Each agent's items in a row, cut where the next is another response's."""
    groups: list[tuple[str | None, list[Fields]]] = []
    for item in items:
        agent = agent_of(item)
        if groups and groups[-1][0] == agent and not _starts_run(groups[-1][1][-1], item):
            groups[-1][1].append(item)
        else:
            groups.append((agent, [item]))
    return groups


def _starts_run(before: Fields, after: Fields) -> bool:
    """Whether `before` shows itself a run's answer, where two runs' items were joined."""
    first, second = before.one("raw_item"), after.one("raw_item")
    if first.data.get("type") != "message":
        return False
    ids = [_response_of(item.data) for item in (first, second)]
    if all(ids):
        return bool(ids[0] != ids[1])
    return first.data.get("phase") == "final_answer"


def _may_be_two_runs(first: dict[str, Any], second: dict[str, Any]) -> bool:
    is_marked = first.get("phase") or _response_of(first)
    return first.get("type") == second.get("type") == "message" and not is_marked


def _response_of(item: dict[str, Any]) -> Any:
    given = item.get("provider_data")
    return given.get("response_id") if type(given) is dict else None


def set_aside(item: Fields, aside: dict[str, Any]) -> None:
    """Keep what a run item says beside its `raw_item` and its agent."""
    item.ignore("type", "raw_item", "output", "tool_name", "source_agent")
    if left := without_nulls(item.rest()):
        aside.setdefault("items", []).append(left)


def agent_of(item: Fields) -> str | None:
    name = item.child("agent").take("name", str)
    return None if item.data.get("type") == "input_item" else name


def _with_responses(
    messages: list[Message], responses: list[Fields], aside: dict[str, Any]
) -> list[Message]:
    """Where the responses don't match the turns, usage can't be placed."""
    turns = [index for index, message in enumerate(messages) if isinstance(message, AIMessage)]
    groups = _by_turn(responses) if len(turns) < len(responses) else [[r] for r in responses]
    if len(turns) == len(groups):
        for index, group in zip(turns, groups, strict=True):
            id = group[-1].take("response_id", str)
            known: dict[str, Any] = {"id": id or None, "usage": _usage(group)}
            messages[index] = attrs.evolve(messages[index], **known)
    for response in responses:
        response.ignore("output")
    aside["responses"] = [left for response in responses if (left := response.rest())]
    return messages


def _by_turn(responses: list[Fields]) -> list[list[Fields]]:
    """A response that stops for a hosted tool's approval shares its turn with the next."""
    groups: list[list[Fields]] = [[]]
    for response in responses:
        groups[-1].append(response)
        kinds = [item.data.get("type") for item in response.each("output")]
        if "mcp_approval_request" not in kinds or "function_call" in kinds:
            groups.append([])
    return [group for group in groups if group]


def _usage(responses: list[Fields]) -> Usage | None:
    counts: list[Usage] = []
    for response in responses:
        given = response.take("usage", dict) or {}
        # A saved state puts each object of details in a list.
        lone = {
            k: v[0] for k, v in given.items() if k in _DETAILS and type(v) is list and len(v) == 1
        }
        usage = Fields(given | lone, response, "usage")
        usage.ignore("requests")
        counts += filter(None, [read_usage(usage, "input_tokens", "output_tokens")])
        if uncounted := usage.rest():
            response.leave("usage", uncounted)
    if len(counts) < 2:
        return counts[0] if counts else None
    filled = [without_nulls(attrs.asdict(count, recurse=False)) for count in counts]
    names = {name for each in filled for name in each} - {"extras"}
    totals: dict[str, Any] = {name: sum(each.get(name, 0) for each in filled) for name in names}
    return Usage(**totals)


def _report_history(run: Fields, responses: list[Fields]) -> None:
    """A run that chains its own responses names one of those as the previous."""
    previous = run.data.get("previous_response_id")
    is_own = previous in [response.data.get("response_id") for response in responses]
    if held := run.data.get("conversation_id") or (not is_own and previous):
        text = "the server holds what came before this run"
        run.context.note("problem", "content-missing", text, held)
