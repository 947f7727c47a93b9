"""Version 1 had no settings, and kept a request's among its extras."""

from typing import Any

import attrs

from dragoman import Conversation, InvalidInputError, ReadContext

# Of each format whose requests have settings, the key of its history.
_HISTORY = {
    **dict.fromkeys(
        ("anthropic", "bedrock", "erniebot", "mistral", "openai-chat", "vercel-ai"), "messages"
    ),
    "gemini": "contents",
    "openai-responses": "input",
}


def with_settings(stored: Conversation, context: ReadContext) -> Conversation:
    """Its own format reads those keys again, as a request without a history."""
    source = stored.source or ""
    if source not in _HISTORY or stored.settings is not None or len(stored.extras) != 1:
        return stored
    ((format, kept),) = stored.extras.items()
    if kept.get("hints", {}).get("derived"):
        return stored
    try:
        (read,) = context.read({**_keys(kept), _HISTORY[source]: []}, source)
    except InvalidInputError:  # What the format can't read stays as it was stored.
        return stored
    hints = read.extras.get(format, {}).get("hints", {})
    if not hints.get("settings"):
        return stored
    for path in hints["settings"]:
        kept = _without(kept, path.split("."))
    spelling = {name: hints[name] for name in ("settings", "model") if name in hints}
    extras = {format: {**kept, "hints": {**kept.get("hints", {}), **spelling}}}
    return attrs.evolve(stored, settings=read.settings, extras=extras)


def _keys(kept: Any) -> dict[str, Any]:
    inner = {key: _keys(each) for key, each in kept.get("inner", {}).items()}
    return {**kept.get("fields", {}), **inner}


def _without(kept: Any, path: list[str]) -> dict[str, Any]:
    inner = kept.get("inner", {})
    if path[1:] and path[0] in inner:
        return {**kept, "inner": {**inner, path[0]: _without(inner[path[0]], path[1:])}}
    return {**kept, "fields": _removed(kept.get("fields", {}), path)}


def _removed(data: dict[str, Any], path: list[str]) -> dict[str, Any]:
    key, *rest = path
    left = rest and key in data and _removed(data[key], rest)
    return {**data, key: left} if left else {k: v for k, v in data.items() if k != key}
