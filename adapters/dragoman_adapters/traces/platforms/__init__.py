"""What the readers of tracing platforms' exports share.

Langfuse, LangSmith, MLflow and Braintrust all keep a tree of steps, each with the `input` and the
`output` that the application had. A reader maps its rows to `Step`s, and calls `read_steps`.

    steps     a step, and how each kind of step is read
    bodies    a model's or an agent's input and output, as messages
    values    a tool's arguments and result, a retriever's passages, and labels
    exports   the steps of many traces, as conversations
"""

from .exports import read_steps
from .steps import Step
from .values import amount, count, first_text, nanoseconds, object_of, unquoted

__all__ = [
    "Step",
    "amount",
    "count",
    "first_text",
    "nanoseconds",
    "object_of",
    "read_steps",
    "unquoted",
]
