"""Scores any input with the real DeepEval, Inspect and agentevals.

Each takes a run in any format and the expected `calls`, and gives a number from 0 to 1.
"""

import asyncio
import json
import os
import tempfile
from contextlib import chdir, contextmanager
from unittest import mock

import attrs

import dragoman

from .run import ANSWER, CALLS


@contextmanager
def _apart():
    """Evaluators keep files in the working and home folders, and want a key that they don't use."""
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        mock.patch.dict(os.environ, OPENAI_API_KEY="test", XDG_DATA_HOME=folder),
    ):
        yield


def deepeval_score(data, calls=CALLS):
    """ToolCorrectnessMetric, on names, arguments and order."""
    expected = [{"name": name, "input_parameters": args} for name, args in calls]
    conversation = attrs.evolve(dragoman.read(data), metadata={"expected_tools": expected})
    with _apart():
        from deepeval.metrics import ToolCorrectnessMetric
        from deepeval.test_case import ToolCallParams

        case = dragoman.write(conversation, to="deepeval", shape="single-turn", objects=True).data
        metric = ToolCorrectnessMetric(
            evaluation_params=[ToolCallParams.INPUT_PARAMETERS],
            should_exact_match=True,
            async_mode=False,
        )
        return metric.measure(case, _show_indicator=False)


def inspect_score(data, calls=CALLS, answer=ANSWER):
    """The mean of Inspect's `exact` on the answer, and of a scorer of the calls, as it has none."""
    conversation = attrs.evolve(dragoman.read(data), metadata={"target": answer})
    with _apart():
        import inspect_ai
        from inspect_ai.scorer import Score, exact, mean, scorer

        @scorer(metrics=[mean()])
        def tool_calls():
            async def score(state, target):
                turns = [message for message in state.messages if message.role == "assistant"]
                made = [(c.function, c.arguments) for turn in turns for c in turn.tool_calls or ()]
                return Score(value=int(made == list(calls)))

            return score

        log = dragoman.write(conversation, to="inspect", shape="log", objects=True).data
        scored = inspect_ai.score(log, [exact(), tool_calls()], display="none")
    return sum(score.metrics["mean"].value for score in scored.results.scores) / 2


def agentevals_score(data, calls=CALLS):
    """The trajectory match that wants the same calls, in any grouping."""
    from agentevals.trajectory.match import create_trajectory_match_evaluator

    functions = [{"name": name, "arguments": json.dumps(args)} for name, args in calls]
    reference = [
        {"role": "assistant", "content": "", "tool_calls": [{"function": function}]}
        for function in functions
    ]
    outputs = dragoman.convert(data, to="openai-chat", shape="messages").data
    evaluator = create_trajectory_match_evaluator(trajectory_match_mode="unordered")
    return float(evaluator(outputs=outputs, reference_outputs=reference)["score"])


def ragas_match(record):
    """ExactMatch of a record's last turn against its reference."""
    from ragas.metrics.collections import ExactMatch

    sample = dragoman.convert(record, to="ragas", shape="sample", objects=True).data
    score = ExactMatch().ascore(reference=sample.reference, response=sample.user_input[-1].content)
    return asyncio.run(score).value


def deepeval_match(record):
    """ExactMatchMetric of a record's answer against its reference."""
    with _apart():
        from deepeval.metrics import ExactMatchMetric

        case = dragoman.convert(record, to="deepeval", shape="single-turn", objects=True).data
        return ExactMatchMetric().measure(case, _show_indicator=False)


def inspect_includes(record):
    """Inspect's `includes`, which an empty target would satisfy."""
    with _apart():
        import inspect_ai
        from inspect_ai.scorer import includes

        log = dragoman.convert(record, to="inspect", shape="log", objects=True).data
        scored = inspect_ai.score(log, [includes()], display="none")
    return scored.results.scores[0].metrics["accuracy"].value
