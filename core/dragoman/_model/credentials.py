"""Finds credentials by where they stand: a call's keywords, headers, and servers' settings.

What was said, and a tool's arguments and results, are never searched.
"""

import functools
import re
from collections.abc import Mapping
from typing import Any

from .json_text import from_text, to_text

MASK = "[credential]"

# These patterns see a key in lower case, without its separators.
_CREDENTIAL = re.compile(
    r"(api|access|secret|private|subscription|master)key(id)?$|clientsecret$|connectionstring$"
    r"|(auth|authorization|access|refresh|bearer|session|security|api|azuread|hf)token$"
    r"|(authorization|authentication|credentials?)$|^auth$"
).search
_SETTINGS = re.compile(r"(headers?|env|query|queryparams|cookies|secrets)$").search
_SECRET_SETTING = re.compile(r"auth|key|token$|secret|cookie|signature|passw|session").search
_ENDPOINT = re.compile(r"(apibase|url|uri|endpoint|proxy|host)$").search
_SEARCHED = (str, dict, list)
_LOGIN = frozenset({"token", "password", "secret"})
_SAID = frozenset(
    """arguments args input inputparameters toolinput content text result properties artifact
    functionresponse structuredcontent referencecontexts retrievedcontexts""".split()
)
_IN_URL = re.compile(
    r"(?<=://)[^/@\s]+(?=@)|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^&#\s]+", re.I
)


def is_credential(key: object) -> bool:
    """Whether a keyword of this name holds a credential, as `api_key` does."""
    return _kind(key) == "credential"


def masked(value: Any) -> Any:
    """JSON data with a mask in place of each credential. It is `value` itself if there is none."""
    return _cleaned(value, False, MASK)


def without_credentials(value: Any) -> Any:
    """JSON data without the keys that hold credentials. It is `value` itself if there is none."""
    return _cleaned(value, False, None)


@functools.lru_cache(maxsize=4096)
def _kind(key: object) -> str:
    word = _word(key)
    if word in _SAID:
        return "said"
    if _CREDENTIAL(word):
        return "credential"
    if word in _LOGIN:
        return "login"
    return "settings" if _SETTINGS(word) else "endpoint" if _ENDPOINT(word) else ""


def _word(key: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(key).lower())


def _cleaned(value: Any, in_settings: bool, mask: str | None) -> Any:
    if type(value) is str:  # Logs keep a call's keywords as JSON text.
        data = from_text(value) if value.startswith(("{", "[{")) else None
        clean = data and _cleaned(data, in_settings, mask)
        return value if clean is data else to_text(clean)
    if type(value) is list:
        if in_settings and len(value) == 2 and _is_secret_pair(*value):
            return [value[0], MASK]
        items = [_cleaned(item, in_settings, mask) for item in value]
        return value if all(a is b for a, b in zip(items, value, strict=True)) else items
    if type(value) is not dict and not isinstance(value, Mapping):
        return value
    if in_settings and _is_secret_pair(value.get("name") or value.get("key"), value.get("value")):
        return {**value, "value": MASK}
    changes = {}
    for key, item in value.items():
        if type(item) not in _SEARCHED or not item:
            continue
        kind = _kind(key)
        if kind == "said" or (key == "kwargs" and "name" in value):
            continue
        if (
            kind == "credential"
            or (in_settings and _SECRET_SETTING(_word(key)))
            or (kind == "login" and _is_login(key, value))
        ):
            changes[key] = mask
        elif kind == "endpoint" and type(item) is str:
            if not item.startswith("data:") and (url := _IN_URL.sub(MASK, item)) != item:
                changes[key] = url
        elif (clean := _cleaned(item, in_settings or kind == "settings", mask)) is not item:
            changes[key] = clean
    if not changes:
        return value
    return {k: v for k, v in {**value, **changes}.items() if v is not None or k not in changes}


def _is_login(key: str, owner: Mapping[Any, Any]) -> bool:
    """A token may be a model's own, with its probability. A password may be a data set's puzzle."""
    if _word(key) == "token":
        return not any("prob" in _word(other) for other in owner)
    return any(other == "model" or _kind(other) == "endpoint" for other in owner)


def _is_secret_pair(name: Any, value: Any) -> bool:
    """Headers are also listed as pairs of a name and a value."""
    return type(name) is type(value) is str and bool(_SECRET_SETTING(_word(name)))
