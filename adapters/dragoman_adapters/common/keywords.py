"""Makes a request's body into an SDK's keyword arguments. SDKs refuse those they don't know."""

import re
from collections.abc import Set
from typing import Any

from dragoman import Conversation, WriteContext
from dragoman.toolkit import attributes, is_credential, without_credentials

REQUEST_SHAPES = ("request", "batch")

# The SDKs' own arguments, as a logged call has them. With another type it is a data set's column.
_TRANSPORT = {
    **dict.fromkeys(("extra_body", "extra_headers", "extra_query"), (dict,)),
    "timeout": (int, float),
}
# What a client, or a router in front of it, takes for itself.
_CLIENT = frozenset(
    """api_base api_type api_version azure_deployment azure_endpoint base_url betas client
    custom_llm_provider default_headers default_query headers http_client key litellm_params
    max_retries num_retries organization project request_timeout token workspace_id""".split()
)
_REFERENCE = re.compile(
    r"(?i)(reference|expected|ground_?truth|gold|ideal|target|answer|solution|label|rubric)"
).match


def is_continued(conversation: Conversation, context: WriteContext) -> bool:
    """Whether the request goes on from turns that the service has stored."""
    return context.shape in REQUEST_SHAPES and bool(context.hints(conversation).get("continued"))


def with_extra_body(
    request: dict[str, Any],
    known: Set[str],
    context: WriteContext,
    settings: Set[str] = frozenset(),
) -> dict[str, Any]:
    """For OpenAI's and Anthropic's SDKs, which send on whatever is in `extra_body`.

    `settings` are the service's own, which the SDK has no argument for. Any other key is sent
    only if the record names a model, and so is a request and no row of a data set.
    """
    keywords, others, unsent = {}, {}, {}
    for key, value in request.items():
        if key in known or type(value) in _TRANSPORT.get(key, ()):
            keywords[key] = value
        elif value is None:
            continue
        elif key not in _TRANSPORT and (
            key in settings or (request.get("model") and not is_private(key, value))
        ):
            others[key] = value
        else:
            unsent[key] = value
    report_unsent(unsent, context)
    if others:
        keywords["extra_body"] = others | keywords.get("extra_body", {})
    return keywords


def is_clients(key: str) -> bool:
    """Whether a client keeps this keyword to itself, or sends it as a header."""
    return key in _CLIENT or key in _TRANSPORT


def is_private(key: str, value: Any) -> bool:
    """Whether a request's key is the client's own, a reference, or holds a credential."""
    if is_clients(key) or is_credential(key) or _REFERENCE(str(key)):
        return True
    return bool(without_credentials({key: value}) != {key: value})


def only_known(request: dict[str, Any], known: Set[str], context: WriteContext) -> dict[str, Any]:
    """For an SDK that has no way to send other keys."""
    filled = {key: value for key, value in request.items() if value is not None}
    report_unsent({key: value for key, value in filled.items() if key not in known}, context)
    return {key: value for key, value in filled.items() if key in known}


def report_unsent(left: dict[str, Any], context: WriteContext) -> None:
    if left:
        message = f"the SDK has no argument for {', '.join(map(str, left))}"
        context.note("detail", "extras-dropped", message, left)


def sent_fields(value: Any) -> Any:
    """`Adapter.unpack` for SDKs that send only the fields that were set."""
    is_model = hasattr(value, "model_fields_set")
    return attributes(value, only_set=True, by_alias=True) if is_model else NotImplemented
