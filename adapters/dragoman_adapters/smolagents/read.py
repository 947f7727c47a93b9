"""Reads an agent's steps: its memory, a run's result, or what a streamed run yields."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    ReadContext,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import (
    Fields,
    derived_extras,
    from_text,
    merge_objects,
    text_of,
    to_text,
    without_nulls,
)

from .blocks import read_content
from .step_fields import (
    FINAL_ANSWER,
    INTERPRETER,
    read_raw_response,
    step_answer,
    step_calls,
    step_images,
    step_usage,
    value_parts,
)

_STREAMED = frozenset(
    """arguments content id is_final_answer name observation output token_usage tool_call
    tool_calls""".split()
)


def read_result(data: Any, context: ReadContext) -> Conversation:
    result = Fields(data, context)
    result.need("steps", list)
    run = _Run(context, result.each("steps"))
    run.conclude(result)
    return run.conversation(result.rest())


def read_steps(data: Any, context: ReadContext) -> Conversation:
    return _Run(context, context.each(data)).conversation({})


class _Run:
    def __init__(self, context: ReadContext, steps: list[Fields]) -> None:
        self._context = context
        self._messages: list[Message] = []
        self._aside: dict[str, Any] = {}
        self._streamed: list[dict[str, Any]] = []  # What came since the last whole step.
        self._task_images: Any = None
        self._is_answered = self._has_code = False
        for index, step in enumerate(steps):
            # A run that reaches its limit yields its last step twice.
            if not index or step.data != steps[index - 1].data or "step_number" not in step.data:
                self._read(step)

    def conversation(self, aside: dict[str, Any]) -> Conversation:
        if self._streamed:
            problem = "the stream ends in the middle of a step"
            self._context.note("problem", "stream-cut-off", problem, self._streamed)
            self._messages += _unfinished(self._streamed)
        return Conversation(
            self._messages, extras=derived_extras(self._context, merge_objects(self._aside, aside))
        )

    def conclude(self, result: Fields) -> None:
        """`output` repeats the last step's answer, unless the steps lack it."""
        output = result.take("output", object)
        if output is None:
            return
        if not self._is_answered:
            self._messages.append(AIMessage(value_parts(output)))
        elif list(self._messages[-1].parts) != value_parts(output):
            result.leave("output", output)
        self._is_answered = True

    def _read(self, step: Fields) -> None:
        data = step.data
        if data.get("step_number") is not None:
            self._add_system(step)
            self._action(step)
        elif data.get("task") is not None:
            self._task_images, self._is_answered = data.get("task_images"), False
            parts = [*value_parts(step.need("task", str)), *step_images(step, "task_images")]
            self._messages.append(HumanMessage(parts, extras=step.extras(step="task")))
        elif data.get("system_prompt") is not None:
            prompt = value_parts(step.need("system_prompt", str))
            self._messages.append(SystemMessage(prompt, extras=step.extras(step="system")))
        elif data.get("plan") is not None:
            self._plan(step)
        elif "output" in data and not any(
            data.get(k) is not None for k in ("id", "is_final_answer")
        ):
            self.conclude(step)
            self._aside = merge_objects(self._aside, step.rest())
        elif data.keys() & {"observation", "is_final_answer", "arguments", "token_usage"}:
            self._streamed.append(data)
        else:
            step.fail("expected a step with task, step_number, plan or system_prompt")

    def _add_system(self, step: Fields) -> None:
        """A full step repeats the history, which alone has the system prompt."""
        given = step.each("model_input_messages")
        is_missing = not (self._messages and isinstance(self._messages[0], SystemMessage))
        if is_missing and given and given[0].data.get("role") == "system":
            self._messages.insert(0, SystemMessage(read_content(given[0], "content")))

    def _plan(self, step: Fields) -> None:
        plan = step.need("plan", str)
        step.ignore("model_input_messages")
        reply = step.one("model_output_message") if step.data.get("model_output_message") else None
        aside: dict[str, Any] = {}
        fields, thoughts = read_raw_response(reply, aside)
        usage = step_usage(step, reply)
        extras = step.extras(aside, step="plan")
        self._messages.append(
            AIMessage([*thoughts, *value_parts(plan)], usage=usage, **fields, extras=extras)
        )
        self._end_step()

    def _end_step(self) -> None:
        """The whole step repeats what was streamed of it, but for keys that we don't know."""
        for item in self._streamed:
            if others := without_nulls({k: v for k, v in item.items() if k not in _STREAMED}):
                self._aside.setdefault("streamed", []).append(others)
        self._streamed = []

    def _action(self, step: Fields) -> None:
        data = step.data
        step.need("step_number", int)
        reply = step.one("model_output_message") if data.get("model_output_message") else None
        aside: dict[str, Any] = {}
        fields, parts = read_raw_response(reply, aside)
        parts += read_content(step, "model_output")
        calls = step_calls(step, reply, aside)
        error = step.child("error")
        failure = error.need("message", str) if error.data else None
        is_final = step.take("is_final_answer", bool)
        if error.data.get("type") == "AgentMaxStepsError":  # The model was asked to sum up.
            aside["error"], failure, is_final = error.data, None, True
            step.ignore("error")
            error.ignore(*error.data)
        observations = step.take("observations", str)
        is_answer_first = bool(calls) and min(calls, key=lambda c: c.id or "").name == FINAL_ANSWER
        has_answer_call = any(call.name == FINAL_ANSWER for call in calls)
        answer, calls = step_answer(step, calls, is_final, failure)
        if observations and answer and calls and has_answer_call:
            observations = _without_answer(observations, text_of(answer).strip(), is_answer_first)
        if observations and answer is not None and not calls:
            if observations != text_of(answer).strip():
                aside["observations"] = observations
            observations = None
        images = step_images(step, "observations_images")
        if data.get("observations_images") == self._task_images and _was_run(data):
            images = []  # An agent starts each step with the task's images.
        if data.get("action_output") is not None and answer is None:
            aside["action_output"] = step.take("action_output", object)
        usage = step_usage(step, reply)
        results = self._results(calls, observations, failure)
        extras = step.extras(aside, step="action")
        # The answer is a turn of its own, so that it isn't scored together with the thoughts.
        stands_alone = bool(calls or (text_of(parts) and text_of(parts) != text_of(answer or [])))
        if answer is not None and not stands_alone:
            parts, answer = [p for p in parts if not isinstance(p, Text)] + answer, None
            self._is_answered = failure is None
        else:
            self._is_answered = answer is not None and failure is None
        turn = AIMessage([*parts, *calls], usage=usage, **fields, extras=extras)
        self._messages += [turn, *results]
        self._messages += [AIMessage(answer)] if answer is not None else []
        # What answers no call, the model is told as by the user.
        told = (
            {}
            if calls
            else {"observations": value_parts(observations), "error": value_parts(failure)}
        )
        self._messages += [
            HumanMessage(said, extras=Fields({}, step).extras(feedback=key))
            for key, said in (told | {"observations_images": images}).items()
            if said
        ]
        if not self._has_code and any(call.name == INTERPRETER for call in calls):
            self._has_code = True
            problem = "a CodeAgent records the code that it ran, and not the tools that this called"
            self._context.note("problem", "calls-missing", problem, at=turn)
        self._end_step()

    def _results(
        self, calls: list[ToolCall], observations: str | None, failure: str | None
    ) -> list[Message]:
        streamed = {
            str(item.get("id")): item["observation"]
            for item in self._streamed
            if type(item.get("observation")) is str
        }
        if failure is not None:
            # The step fails as a whole, and this is all that the model is told of each call.
            told = "\n".join(filter(None, (observations, failure)))
            return [_result(call, told, is_error=True) for call in calls]
        if observations is None or not calls:
            return []
        if len(calls) == 1:
            return [_result(calls[0], observations)]
        if all(call.id in streamed for call in calls):
            return [_result(call, streamed[str(call.id)]) for call in calls]
        return self._shared(calls, observations)

    def _shared(self, calls: list[ToolCall], observations: str) -> list[Message]:
        """Parallel results are saved as one text, a line break between them, in the ids' order."""
        lines = observations.split("\n")
        is_clear = len(lines) == len(calls) and not _is_one_value(observations)
        texts = lines if is_clear else [observations] + [""] * (len(calls) - 1)
        order = sorted(range(len(calls)), key=lambda index: calls[index].id or "")
        results = [
            _result(calls[index], text) for index, text in sorted(zip(order, texts, strict=True))
        ]
        if is_clear:
            text = (
                f"one text of {len(lines)} lines was read as the results of as many calls, which "
                "is wrong if the last result was empty; a streamed run has them apart"
            )
            self._context.note("problem", "results-split", text, observations, at=results[0])
        else:
            text = (
                f"the results of {len(calls)} calls were saved as one text, which is all in one of "
                "them; a streamed run has them apart"
            )
            self._context.note(
                "problem", "results-joined", text, observations, at=results[order[0]]
            )
        return results


def _is_one_value(text: str) -> bool:
    """Whether these lines make one JSON document, and so one result."""
    return type(from_text(text)) in (dict, list)


def _without_answer(observations: str, answer: str, is_first: bool) -> str:
    """The text of a step's results, in which `final_answer` has put the answer too."""
    if is_first:
        return observations.removeprefix(f"{answer}\n")
    return f"{observations}\n".replace(f"\n{answer}\n", "\n", 1).removesuffix("\n")


def _was_run(step: dict[str, Any]) -> bool:
    """Whether an agent made this step. One that was written from another format has no time."""
    timing = step.get("timing")
    return bool((timing if type(timing) is dict else step).get("start_time"))


def _result(call: ToolCall, text: str, is_error: bool = False) -> Message:
    return ToolMessage(value_parts(text), name=call.name, tool_call_id=call.id, is_error=is_error)


def _unfinished(streamed: list[dict[str, Any]]) -> list[Message]:
    """What a stream had told of a step that never ended."""
    text = "".join([item["content"] for item in streamed if type(item.get("content")) is str])
    calls = [
        ToolCall.from_json(item["name"], to_text(item.get("arguments") or {}), id=item["id"])
        for item in streamed
        if type(item.get("name")) is str
        and type(item.get("id")) is str
        and item["name"] != FINAL_ANSWER
    ]
    results = [
        _result(call, item["observation"])
        for call in calls
        for item in streamed
        if item.get("id") == call.id and type(item.get("observation")) is str
    ]
    return [AIMessage([*value_parts(text), *calls]), *results] if text or calls else []
