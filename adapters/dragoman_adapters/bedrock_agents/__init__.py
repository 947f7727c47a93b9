"""The events with which Amazon Bedrock Agents answers `InvokeAgent`, with traces on."""

from typing import Any

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["BedrockAgents"]

own = Lazy(__name__)

_STAGES = frozenset(
    """orchestrationTrace routingClassifierTrace preProcessingTrace postProcessingTrace
    guardrailTrace failureTrace customOrchestrationTrace""".split()
)


def _is_event(event: dict[str, Any]) -> bool:
    match event:
        case {"trace": {"trace": dict(stages)}} | {"trace": dict(stages)}:
            return not _STAGES.isdisjoint(stages)
        case {"returnControl": {"invocationInputs": list()}}:
            return True
    return False


class BedrockAgents(dragoman.Adapter):
    name = "bedrock-agents"
    description = "Amazon Bedrock Agents' events and traces"
    documents = (
        Document(
            "response",
            own("events.read_response"),
            keys=["completion"],
            when=lambda sample: (
                sample.top and any(map(_is_event, sample.inner("completion").items))
            ),
            match=Match.CERTAIN,
        ),
        Document("events", own("events.read"), keys=["trace", "returnControl"], log=_is_event),
    )
    codes = LOG_CODES


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [BedrockAgents()]
