"""Reads and writes steps: one for each turn, with its results as the observation."""

from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    Reasoning,
    SystemMessage,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, from_text, one_of, take_thoughts, to_text, to_time

from .blocks import read_content, write_content
from .metrics import read_metrics, write_metrics

_LOOSE = "observation"
_SOURCES = ("system", "user", "agent")


def read_steps(steps: list[Fields], model: str | None) -> list[Message]:
    messages: list[Message] = []
    in_prose = []
    called: set[str] = set()
    for number, step in enumerate(steps, 1):
        source = one_of(step, "source", _SOURCES)
        results = _read_results(step, source, called)
        turn = _read_turn(step, source, number, model)
        if results and isinstance(turn, AIMessage) and not turn.tool_calls:
            in_prose += [turn] if not any(result.tool_call_id for result in results) else []
        # A result that opens a conversation is written in a step that says nothing itself.
        is_holder = number == 1 and results and source == "system" and len(step.data) == 4
        if not (is_holder and step.data.get("message") == "" and step.data.get("step_id") == 1):
            messages.append(turn)
        messages += results
    if in_prose:
        text = f"{len(in_prose)} agent steps have results but no tool_calls; any calls are prose"
        steps[0].context.note("problem", "calls-missing", text, len(in_prose), at=in_prose[0])
    return messages


def _read_turn(step: Fields, source: str, number: int, default: str | None) -> Message:
    given = step.take("step_id", int)
    hints: dict[str, Any] = {"step_id": None if given == number else given}
    hints["unnumbered"] = given is None
    parts = read_content(step, "message", hints)
    if time := to_time(step.data.get("timestamp")):
        hints["timestamp"] = step.take("timestamp", object)
    if source != "agent":
        step.refuse_strays()
        cls = HumanMessage if source == "user" else SystemMessage
        return cls(parts, time=time, extras=step.extras(**hints))
    if reasoning := step.take("reasoning_content", str):
        parts.insert(0, Reasoning(reasoning))
    parts += map(_read_call, step.each("tool_calls"))
    hints["empty_calls"] = step.data.get("tool_calls") == []
    model, usage = step.take("model_name", str), read_metrics(step.child("metrics"))
    name = None
    match step.data.get("extra"):
        case {"agent": str(agent)} if agent:
            name = step.child("extra").need("agent", str)
    step.refuse_strays()
    return AIMessage(
        parts,
        name=name,
        model=model or default,
        usage=usage,
        time=time,
        extras=step.extras(**hints, default_model=bool(default and not model)),
    )


def _read_call(call: Fields) -> Part:
    name, id = call.need("function_name", str), call.take("tool_call_id", str)
    arguments = call.take("arguments", object)
    for key in ("parameters", "args", "input") if arguments is None else ():
        if call.data.get(key):
            call.fail("ATIF has a call's arguments under 'arguments'", key)
    if arguments is None or type(arguments) is dict:
        call.absent(arguments={})
        return ToolCall(name, id=id, arguments=arguments, extras=call.extras(no_id=not id))
    extras = call.extras(arguments="text" if type(arguments) is str else "data")
    return ToolCall.from_json(name, to_text(arguments), id=id, extras=extras)


def _read_results(step: Fields, source: str, called: set[str]) -> list[ToolMessage]:
    """`called` gathers the names of the tools that the trajectory has called so far."""
    calls = [call.data for call in step.each("tool_calls")] if source == "agent" else []
    called.update(str(call.get("function_name")) for call in calls)
    observation = step.child("observation")
    results = observation.each("results")
    if source != "agent" and results and not any(r.data.get("content") for r in results):
        # A system event that only points at other trajectories.
        observation.leave("results", observation.data["results"])
        return []
    ids = [result.take("source_call_id", str) for result in results]
    claimed = set(filter(None, ids))
    waiting = sum(str(call.get("tool_call_id")) not in claimed for call in calls)
    if waiting > 1 and 0 < (unlinked := sum(not id for id in ids)) != waiting:
        text = f"{step.path} has {unlinked} results without source_call_id for {waiting} calls"
        step.context.note("problem", "result-unlinked", f"{text}; they are paired in order")
    # A result without an id can answer only a call of its own step that no other result names.
    loose = [place for place, id in enumerate(ids) if not id][waiting:] if called else []
    name = _LOOSE
    while name in called:  # Results pair by name too, so this one must be no tool's.
        name += "_"
    answers = sorted(set(range(len(results))).difference(loose))
    return [_read_result(results[place]) for place in answers] + [
        _read_result(results[place], name, loose=True, place=place) for place in loose
    ]


def _read_result(result: Fields, name: str | None = None, **hints: Any) -> ToolMessage:
    parts = read_content(result, "content", hints)
    id, extra = result.take("source_call_id", str), result.child("extra")
    is_error = extra.data.get("is_error") is True and extra.need("is_error", bool)
    extras = result.extras(**hints, no_id=not id, own=True)
    return ToolMessage(parts, name=name, tool_call_id=id, is_error=is_error, extras=extras)


def write_steps(messages: tuple[Message, ...], model: Any, context: WriteContext) -> list[Any]:
    steps: list[dict[str, Any]] = []
    ids: set[str | None] = set()
    for message in messages:
        if message.name and not isinstance(message, AIMessage | ToolMessage):
            context.omit(message, "name")
        if not isinstance(message, ToolMessage):
            steps.append(_write_step(message, len(steps) + 1, model, context))
            ids = {call.get("tool_call_id") for call in steps[-1].get("tool_calls") or ()}
            continue
        if not steps:
            steps.append({"step_id": 1, "source": "system", "message": ""})
        step = steps[-1]
        step["observation"] = observation = step.get("observation") or {}
        observation["results"] = results = observation.get("results") or []
        is_linked = step.get("tool_calls") is None or message.tool_call_id in ids
        hints = context.hints(message) if context.checking else {}
        results.insert(hints.get("place", len(results)), _write_result(message, is_linked, context))
    return steps


def _write_step(message: Message, number: int, model: Any, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(message) if context.checking else {}
    step: dict[str, Any] = {"step_id": hints.get("step_id", number), "source": "user"}
    step["message"] = write_content(message, context)
    if message.time:
        given = hints.get("timestamp")
        step["timestamp"] = given if to_time(given) == message.time else message.time.isoformat()
    if hints.get("unnumbered"):
        del step["step_id"]
    if hints.get("no_content") and not step["message"]:
        del step["message"]
    if isinstance(message, SystemMessage):
        step["source"] = "system"
    elif isinstance(message, AIMessage):
        step |= _agent_fields(message, model, context)
    said = step.get("message")
    context.restore(message, step)
    if not context.checking and step["message"] is None:
        step["message"] = said
    return step


def _agent_fields(message: AIMessage, default: Any, context: WriteContext) -> dict[str, Any]:
    out: dict[str, Any] = {"source": "agent"}
    is_default = context.hints(message).get("default_model") and message.model == default
    if message.model and not is_default:
        out["model_name"] = message.model
    if message.name:
        out["extra"] = {"agent": message.name}
    if thoughts := take_thoughts(message, context):
        out["reasoning_content"] = "\n\n".join(thoughts)
    if calls := message.tool_calls:
        out["tool_calls"] = [_write_call(call, context) for call in calls]
    if usage := message.usage:
        out["metrics"] = write_metrics(usage)
    return out


def _write_call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    form = context.checking and context.hints(call).get("arguments")
    arguments: Any = context.arguments_text(call) if form else context.arguments(call)
    if form == "data":
        arguments = from_text(arguments, arguments)
    out = {"tool_call_id": call.id} if call.id else {}
    return context.restore(call, {**out, "function_name": call.name, "arguments": arguments})


def _write_result(result: ToolMessage, is_linked: bool, context: WriteContext) -> dict[str, Any]:
    hints = context.hints(result)
    out: dict[str, Any] = {}
    context.omit(result, "time")
    if hints.get("loose"):  # Its name is the reader's.
        context.take(result, "name")
    if result.tool_call_id and (is_linked or (context.checking and hints.get("own"))):
        out["source_call_id"] = result.tool_call_id
    else:  # ATIF refuses an id that none of the step's calls has.
        context.omit(result, "tool_call_id")
    if (content := write_content(result, context)) or not hints.get("no_content"):
        out["content"] = content
    if hints.get("parsed") and context.checking and not context.objects and type(content) is str:
        out["content"] = from_text(content, content)  # As it was, though ATIF wants text.
    if result.is_error:
        out["extra"] = {"is_error": True}
    return context.restore(result, out)
