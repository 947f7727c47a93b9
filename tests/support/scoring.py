"""Scores any input with the real ragas."""

import asyncio

import dragoman

from .run import CALLS


def ragas_score(data, calls=CALLS):
    """ToolCallAccuracy of a run in any format, against the expected `calls`."""
    from ragas.messages import ToolCall
    from ragas.metrics.collections import ToolCallAccuracy

    messages = dragoman.convert(data, to="ragas", objects=True).data
    expected = [ToolCall(name=name, args=args) for name, args in calls]
    score = ToolCallAccuracy().ascore(user_input=messages, reference_tool_calls=expected)
    return asyncio.run(score).value
