"""The objects of the SDK google-genai, and the keyword arguments that its client takes."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import attributes

from ..common import report_unsent
from .spelling import camel, snake

# The keys of the SDK's `config` that a body has at its top. The rest are `generationConfig`.
BODY_SETTINGS = frozenset(
    """cacheControl cachedContent continuationToken labels modelArmorConfig safetySettings
    serviceTier store toolConfig""".split()
)
CLIENT_SETTINGS = frozenset(
    {"automaticContinuation", "automaticFunctionCalling", "httpOptions", "shouldReturnHttpResponse"}
)
_CONFIG = BODY_SETTINGS | {"systemInstruction", "tools"}
# These are in a body's `generationConfig` and in no `config`.
_BODY_ONLY = frozenset({"enableAffectiveDialog", "responseFormat", "translationConfig"})


def unpack(value: Any) -> Any:
    classes = {c.__name__ for c in type(value).__mro__ if c.__module__.startswith("google.genai.")}
    if "_BaseChat" in classes:
        return value.get_history()
    if "BaseModel" not in classes or "._gaos." in type(value).__module__:  # Those of Interactions.
        return NotImplemented
    if "File" in classes:
        return {"fileData": {"fileUri": value.uri, "mimeType": value.mime_type}}
    return {k: v for k, v in attributes(value, by_alias=True).items() if v is not None}


def build(request: Any, context: WriteContext) -> Any:
    """The client's keyword arguments. Base64 stays text, which the SDK decodes itself."""
    if context.shape != "request":
        return request
    arguments: dict[str, Any] = {}
    config: dict[str, Any] = {}
    left: dict[str, Any] = {}
    for key, value in request.items():
        if value is None:
            continue
        if key in ("model", "contents"):
            arguments[key] = value
        elif camel(key) in _CONFIG:
            config[snake(key)] = value
        elif camel(key) == "generationConfig" and type(value) is dict:
            for name, setting in value.items():
                if camel(name) in _BODY_ONLY:
                    left[name] = setting
                else:
                    config[snake(name)] = setting
        else:
            left[key] = value
    report_unsent(left, context)
    return {**arguments, "config": config} if config else arguments
