"""Makes a request's body into an SDK's keyword arguments. SDKs refuse those they don't know."""

from collections.abc import Set
from typing import Any

from dragoman import WriteContext

# The SDKs' own arguments, as a logged call has them. With another type it is a data set's column.
_TRANSPORT = {
    **dict.fromkeys(("extra_body", "extra_headers", "extra_query"), (dict,)),
    "timeout": (int, float),
}


def with_extra_body(request: dict[str, Any], known: Set[str]) -> dict[str, Any]:
    """For OpenAI's and Anthropic's SDKs, which send on whatever is in `extra_body`."""
    keywords, others = {}, {}
    for key, value in request.items():
        if key in known or type(value) in _TRANSPORT.get(key, ()):
            keywords[key] = value
        elif value is not None:
            others[key] = value
    if others:
        keywords["extra_body"] = others | keywords.get("extra_body", {})
    return keywords


def only_known(request: dict[str, Any], known: Set[str], context: WriteContext) -> dict[str, Any]:
    """For an SDK that has no way to send other keys."""
    filled = {key: value for key, value in request.items() if value is not None}
    report_unsent({key: value for key, value in filled.items() if key not in known}, context)
    return {key: value for key, value in filled.items() if key in known}


def report_unsent(left: dict[str, Any], context: WriteContext) -> None:
    if left:
        message = f"the SDK has no argument for {', '.join(map(str, left))}"
        context.note("detail", "extras-dropped", message, left)
