"""Makes a conversation of each chain of calls."""

import copy
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    InvalidInputError,
    Message,
    ReadContext,
    Text,
    Tool,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import derived_extras, to_time, without_nulls

from . import answers, retrieval, tool_results
from .absent import NO_ARGUMENTS, declared_arguments, unrecorded_calls, with_arguments
from .histories import Link, Trie, atoms, instructions, is_random_id
from .linking import chains
from .observation import Observation
from .selection import select
from .tool_results import Runs, ToolRun


@attrs.define(eq=False)
class _Run:
    """A chain, with the spans beside it: tool runs that no call asked for, and all others."""

    links: list[Link]
    strays: list[ToolRun] = attrs.Factory(list)
    skipped: list[Observation] = attrs.Factory(list)
    spans: list[Observation] = attrs.Factory(list)  # All that belong to it, read or not.


def assemble(
    observations: Iterable[Observation],
    context: ReadContext,
    columns: dict[str, Any] | None = None,
) -> Iterator[Conversation]:
    """One conversation for each run in `observations`, which may come in any order.

    Each gets a copy of `columns` in its `metadata`. The adapter must declare `CODES`.
    """
    spans = sorted(observations, key=lambda each: (each.start, each.trace, each.id))
    calls, tool_runs, skipped = select(spans)
    runs = [_Run(links) for links in chains(calls)]
    results, strays = tool_results.match([run.links for run in runs], tool_runs)
    _assign_unmatched(runs, strays, skipped)
    if not runs:
        raise InvalidInputError(
            f"none of the {len(spans)} spans records a call of a model or a tool, in "
            "the GenAI or the OpenInference convention; is the model's client instrumented?"
        )
    _assign_spans(runs, spans, results)
    _add_overviews(runs, spans)
    retrieved = retrieval.passages([[link.call for link in run.links] for run in runs], spans)
    used: dict[int, Message] = {}
    for run, passages in zip(runs, retrieved, strict=True):
        own = copy.deepcopy(columns) if columns else {}
        if passages:
            own["retrieved_contexts"] = passages
        yield _conversation(run, results, own, used, context)
        for link in run.links:  # Without the cycle, the spans are freed as soon as they are done.
            link.before = None


def _add_overviews(runs: list[_Run], spans: list[Observation]) -> None:
    """Where a task took several runs and none shows its question and answer, it is a run too."""
    for task in [span for span in spans if span.is_task]:
        inner = [run for run in runs if run.links and run.links[0].call.trace == task.trace]
        if len(inner) < 2 or any(run.links[0].call is task for run in inner):
            continue
        task.load()
        if task.has_request and task.output and not any(_shows(run, task) for run in inner):
            runs.insert(runs.index(inner[0]), _Run([Link(task, Trie())]))


def _shows(run: _Run, task: Observation) -> bool:
    asked = [message.text for message in run.links[0].call.input]
    said = [message.text for message in run.links[-1].call.output]
    return task.input[-1].text in asked and task.output[-1].text in said


def _assign_unmatched(runs: list[_Run], strays: list[ToolRun], skipped: list[Observation]) -> None:
    """Give the tool runs that no call asked for, and the skipped spans, to the nearest run."""
    homes: dict[Hashable, _Run] = {}
    for run in runs if strays or skipped else ():
        for link in run.links:
            homes.setdefault(link.call.place[:2], run)
            homes.setdefault(link.call.place.trace, run)
    for stray in strays:
        home = homes.get(stray.source.place[:2]) or (
            not stray.source.place.agent and homes.get(stray.source.place.trace)
        )
        if not home:
            home = homes[stray.source.place[:2]] = _Run([])
            runs.append(home)
        home.strays.append(stray)
    for span in skipped if runs else ():
        homes.get(span.trace, runs[0]).skipped.append(span)


def _assign_spans(runs: list[_Run], spans: list[Observation], results: Runs) -> None:
    """Give each span to a run: the one that it is a part of, or else its agent's or its trace's."""
    homes: dict[Hashable, _Run] = {}
    for run in runs:
        sources = [stray.source for stray in run.strays]
        for link in run.links:
            made = [id(part) for message in link.call.output for part in message.parts]
            sources += [link.call, *[results[part].source for part in made if part in results]]
        for source in sources:
            for key in (source, source.place[:2], source.trace):
                homes.setdefault(key, run)
    for span in spans:
        home = homes.get(span) or homes.get(span.place[:2]) or homes.get(span.trace, runs[0])
        home.spans.append(span)


def _unread(run: _Run) -> dict[str, Any]:
    """What no message holds: times, resources, raw bodies, and the spans that are no model call."""
    read = {link.call for link in run.links} | {stray.source for stray in run.strays}
    origins: list[dict[str, Any]] = []
    for span in run.spans:
        if span.resource and span.resource not in origins:
            origins.append(span.resource)
    spans = [span.leftovers(was_read=span in read) for span in run.spans]
    return {"spans": spans, "resources": copy.deepcopy(origins)}


def _conversation(
    run: _Run,
    results: Runs,
    columns: dict[str, Any],
    used: dict[int, Message],
    context: ReadContext,
) -> Conversation:
    calls = [link.call for link in run.links]
    messages = [*_instructions(calls, context), *_turns(run, context)]
    for index, message in enumerate(messages):
        if id(message) in used:  # Requests share equal messages, and conversations must not.
            messages[index] = _copied(message)
        used[id(message)] = message
    offered: dict[str, Tool] = {tool.name: tool for call in calls for tool in call.tools}
    if results:
        messages = _with_results(messages, results, context)
    messages = with_arguments(messages, lambda call: _arguments(call, results, offered.values()))
    _report_calls(calls, context)
    _report_guesses(run.links, context)
    is_reported = any(n.code == "content-missing" for call in calls for n in call.notices)
    if not is_reported and (unknown := unrecorded_calls(messages)):
        context.note("problem", "content-missing", NO_ARGUMENTS, [call.name for call in unknown])
    if run.strays:
        messages += _strays(run.strays, bool(messages), context)
    messages, receipts = answers.with_answers(
        messages, {name for call in calls for name in call.output_tools}
    )
    unread = _unread(run) | ({"receipts": receipts} if receipts else {})
    settings = calls[-1].request_settings if calls else None
    if earlier := [c.request_settings for c in calls if c.request_settings not in (None, settings)]:
        unread["earlier_settings"] = [without_nulls(_fields_of(each)) for each in earlier]
    if run.skipped:
        text = f"{len(run.skipped)} spans are no call of a model or a tool"
        context.note("detail", "spans-skipped", text, [span.label for span in run.skipped])
    sources = calls or [stray.source for stray in run.strays]
    return Conversation(
        messages,
        tools=offered.values(),
        settings=settings,
        metadata=columns | _metadata(sources),
        extras=derived_extras(context, unread),
    )


def _fields_of(settings: Any) -> dict[str, Any]:
    fields = attrs.asdict(settings, filter=attrs.filters.exclude("extras"))
    return {key: list(value) if type(value) is tuple else value for key, value in fields.items()}


def _copied(message: Message, **changes: Any) -> Message:
    if message.extras or any(
        type(part) is not Text or part.extras or part.citations for part in message.parts
    ):
        return attrs.evolve(copy.deepcopy(message), **changes)
    # Fast path for plain text, such as the system text that every run repeats.
    return attrs.evolve(message, parts=[attrs.evolve(part) for part in message.parts], **changes)


def _with_results(messages: list[Message], runs: Runs, context: ReadContext) -> list[Message]:
    messages, unplaced = tool_results.with_results(messages, runs)
    if unplaced:
        text = "a tool's span fits several calls, so its outcome was given to none; record call ids"
        value = [
            run.source.label | {"result": run.result, "error": run.source.error} for run in unplaced
        ]
        context.note("problem", "span-ambiguous", text, value)
    return messages


def _arguments(call: ToolCall, runs: Runs, offered: Iterable[Tool]) -> dict[str, Any] | None:
    """The arguments of a call that was recorded without them, by its tool's span or schema."""
    run = runs.get(id(call))
    if run and not run.is_doubtful and run.call.arguments is not None:
        return run.call.arguments
    return declared_arguments(call, offered)


def _report_guesses(links: list[Link], context: ReadContext) -> None:
    """Under other system text and in another trace, the same words may be another run's."""
    for before, link in pairwise(links):
        place = link.call.place
        if link.system == before.system or place.session or place.trace == before.call.place.trace:
            continue
        if link.call.remnant is not None:  # A limit cut the system text off.
            continue
        turns = [message for message in link.call.input if isinstance(message, AIMessage)]
        has_ids = any(is_random_id(call) for turn in turns for call in turn.tool_calls)
        if not has_ids and not link.call.previous_response_id:
            text = (
                "a call repeats another trace's history under other system text, and was read "
                "as its next call; record a session id"
            )
            context.note("problem", "span-ambiguous", text, link.call.label)


def _instructions(calls: list[Observation], context: ReadContext) -> list[Message]:
    """The system text that the last call had. A handoff or a template may have changed it."""
    versions: dict[tuple[str, ...], list[Message]] = {}
    last: tuple[str, ...] = ()
    for call in calls:
        if system := call.input[: instructions(call.input)]:
            last = tuple([message.text for message in system])
            versions[last] = system
    if earlier := [text for texts in versions for text in texts if text not in last]:
        text = "the system text changed in the course of the run, and the last is kept"
        context.note("content", "instructions-changed", text, list(dict.fromkeys(earlier)))
    return versions.get(last, [])


def _turns(run: _Run, context: ReadContext) -> list[Message]:
    turns: list[Message] = []
    seen: set[Hashable] = set()
    counted = 0
    for link in run.links:
        request = link.call.input
        start = instructions(request)
        if link.before and not link.is_exact:
            turns += _results_between(request[start : link.cut], link.before.call.output)
            seen.update([atom for turn in turns[counted:] for atom in atoms(turn)])
            counted = len(turns)
            if changed := [m for m in request[start : link.cut] if not seen.issuperset(atoms(m))]:
                seen.update([atom for message in changed for atom in atoms(message)])
                text = "a request repeats earlier turns in other words; the first wording is kept"
                context.note("content", "copy-dropped", text, changed)
        turns += (new := request[max(start, link.cut) :])
        if new and type(new[-1]) is HumanMessage and not new[-1].time and link.call.start:
            turns[-1] = _copied(new[-1], time=to_time(_asked_at(link, run)))
        turns += link.call.output
    return turns


def _asked_at(link: Link, run: _Run) -> int:
    """When the work on a question began, which may be with a retriever or a guardrail."""
    call, since = link.call, link.before.call.end if link.before else 0
    own = (span.start for span in run.spans if span.trace == call.trace and span.start > since)
    return min(next(own, call.start), call.start)


def _results_between(repeated: list[Message], reply: list[Message]) -> list[Message]:
    """Some frameworks repeat parallel calls as a turn each, with the results between them."""
    made = Counter(atom for message in reply for atom in atoms(message))
    first = len(repeated)
    for index in reversed(range(len(repeated))):
        if isinstance(message := repeated[index], AIMessage):
            if not (said := Counter(atoms(message))) <= made:
                break
            made, first = made - said, index
        elif not isinstance(message, ToolMessage):
            break
    return [message for message in repeated[first:] if isinstance(message, ToolMessage)]


def _report_calls(calls: list[Observation], context: ReadContext) -> None:
    grouped: dict[tuple[Any, str, str], list[Any]] = {}
    if calls and calls[0].remnant is not None:  # For a later call, the earlier ones hold them.
        calls[0].lacks("the attribute limit removed the first messages", calls[0].remnant or None)
    if calls and not (calls[0].has_request or calls[0].notices):
        calls[0].lacks("the run's first request wasn't recorded")
    for call in calls:
        for notice in call.notices:
            grouped.setdefault((notice.kind, notice.code, notice.message), []).append(notice.value)
        if call.error is None:
            continue
        value = {**call.label, "error": call.error}
        if call is calls[-1]:
            context.note("problem", "stream-error", "the run's last call failed", value)
        else:
            context.note("detail", "call-retried", "a call failed, and the run went on", value)
    for (kind, code, message), values in grouped.items():
        context.note(kind, code, message, values[0] if len(values) == 1 else values)


def _strays(runs: list[ToolRun], has_messages: bool, context: ReadContext) -> list[Message]:
    """Tool runs are all that there is of some agents. Among messages, their place is unknown."""
    messages: list[Message] = []
    for run in runs:
        messages += [AIMessage(run.call), tool_results.result_of(run, run.call)]
    if has_messages:
        text = f"{len(runs)} tools ran that no message calls; the calls may be prose or code"
        context.note("problem", "calls-missing", text, messages)
        return []
    text = "only the tools' spans of this run have content, and not the model's"
    context.note("problem", "content-missing", text, [run.source.label for run in runs])
    return messages


def _metadata(sources: list[Observation]) -> dict[str, Any]:
    place = sources[-1].place
    found = {
        "trace_ids": list(dict.fromkeys(span.trace for span in sources if span.trace)),
        "span_ids": [span.id for span in sources if span.id],
        "session_id": place.session,
        "agent": place.agent_name,
    }
    return {key: value for key, value in found.items() if value}
