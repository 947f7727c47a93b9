"""Finds credentials by where they stand: a call's keywords, headers, and servers' settings.

What was said, and a tool's arguments and results, are never searched.
"""

import functools
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from .json_text import from_text, to_text

MASK = "[credential]"

# These patterns see a key in lower case, without its separators.
_CREDENTIAL = re.compile(
    r"(api|access|secret|private|subscription|master|account|virtual|azure|ai)"
    r"key(id|s)?$|.secret$|connectionstring$"
    r"|(auth|authorization|access|refresh|bearer|session|security|api|azuread|hf|huggingface|hub"
    r"|gitlab|slack|^id)token$|(authorization|authentication|credentials?|jwt)$|^auth$"
).search
_SETTINGS = re.compile(
    r"(headers?|env|query|queryparams|cookies|secrets|datasources|mcpservers)$"
).search
_SERVERS_OWN = frozenset({"headers", "env"})  # Whatever their names, these are for logging in.
_SECRET_SETTING = re.compile(r"auth|key|token$|secret|cookie|signature|passw|session").search
_ENDPOINT = re.compile(r"(apibase|url|urlfull|uri|endpoint|proxy|host)$").search
_SEARCHED = (str, dict, list)
_LOGIN = frozenset({"token", "password", "secret"})
_SAID = frozenset(
    """arguments args input inputparameters toolinput content text result properties artifact
    functionresponse structuredcontent referencecontexts retrievedcontexts""".split()
)
_IN_URL = re.compile(
    r"(?<=://)[^/@\s]+(?=@)"
    r"|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=)|(?<=[?&]sig=))[^&#\s]+",
    re.I,
)
_IN_LINE = re.compile(r"^([\w-]+)(: *|=)(.+)", re.M)  # As in `Authorization: Bearer ...`.
_IN_REPR = re.compile(r"'([\w-]+)(': ')([^']+)")  # As Python prints a dict.
_IS_JSON = re.compile(r"\s*(\[\s*)?\{").match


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
    header = str(key).partition(".header.")[2]  # As in a span's `http.request.header.cookie`.
    if _CREDENTIAL(word) or _SECRET_SETTING(_word(header)):
        return "credential"
    if word in _LOGIN:
        return "login"
    return "settings" if _SETTINGS(word) else "endpoint" if _ENDPOINT(word) else ""


def _word(key: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(key).lower())


def _cleaned(value: Any, in_settings: bool, mask: str | None) -> Any:
    if type(value) is str:
        return _cleaned_text(value, in_settings, mask)
    if type(value) is list:
        if in_settings and len(value) == 2 and _is_secret_pair(*value):
            return [value[0], MASK]
        items = [_cleaned(item, in_settings, mask) for item in value]
        return value if all(a is b for a, b in zip(items, value, strict=True)) else items
    if type(value) is not dict and not isinstance(value, Mapping):
        return value
    if in_settings and _is_secret_pair(value.get("name") or value.get("key"), value.get("value")):
        return {**value, "value": MASK}
    if len(value) == 2 and type(value.get("key")) is str and type(value.get("value")) is dict:
        return _cleaned_attribute(value, in_settings)
    changes: dict[str, Any] = {}
    for key, item in value.items():
        if type(item) not in _SEARCHED or not item:
            continue
        kind = _kind(key)
        if key == "args" and "command" in value and in_settings and type(item) is list:
            if (words := _cleaned_command(item)) != item:
                changes[key] = words
        elif _is_said(key, item, value):
            continue
        elif (
            kind == "credential"
            or (in_settings and _SECRET_SETTING(_word(key)))
            or (kind == "login" and _is_login(key, value))
            or (key in _SERVERS_OWN and ("server_url" in value or "command" in value))
        ):
            changes[key] = mask
        elif kind == "endpoint" and type(item) is str:
            if not item.startswith("data:") and (url := _IN_URL.sub(MASK, item)) != item:
                changes[key] = url
        else:
            # A `query` that is text is a search, and no list of settings.
            opens = kind == "settings" and (type(item) is not str or "query" not in _word(key))
            if (clean := _cleaned(item, in_settings or opens, mask)) is not item:
                changes[key] = clean
    if not changes:
        return value
    return {k: v for k, v in {**value, **changes}.items() if v is not None or k not in changes}


def _cleaned_text(text: str, in_settings: bool, mask: str | None) -> str:
    """Logs keep a call's keywords as JSON text or as Python prints them, and headers as lines."""
    is_object = _IS_JSON(text)
    if is_object and (data := from_text(text)):
        clean = _cleaned(data, in_settings, mask)
        return text if clean is data else to_text(clean)
    if not (is_object or in_settings):
        return text

    def hide(found: re.Match[str]) -> str:
        is_secret = is_credential(found[1]) or (in_settings and _is_secret_pair(found[1], found[3]))
        return found[0].removesuffix(found[3]) + MASK if is_secret else found[0]

    hidden = (_IN_REPR if is_object else _IN_LINE).sub(hide, text)
    return text if hidden == text else hidden


def _cleaned_attribute(pair: Any, in_settings: bool) -> Any:
    """OTLP spells `{name: value}` as `{"key": name, "value": {"stringValue": value}}`."""
    name, typed = pair["key"], pair["value"]
    plain = {name: typed.get("stringValue", typed)}
    if (clean := _cleaned(plain, in_settings, MASK)) is plain:
        return pair
    value = clean[name]
    return {**pair, "value": {"stringValue": value} if type(value) is str else value}


def _cleaned_command(words: list[Any]) -> list[Any]:
    """A server's command line, which has `--api-key VALUE` or `--api-key=VALUE`."""
    clean = [_cleaned(word, True, MASK) for word in words]
    for index, (option, word) in enumerate(pairwise(words), 1):
        if _is_secret_pair(option, word) and option.startswith("-") and "=" not in option:
            clean[index] = MASK
    return clean


def _is_said(key: Any, item: Any, owner: Mapping[Any, Any]) -> bool:
    """A log may keep a model call's keywords under the same names as a tool's arguments."""
    is_model_call = type(item) is dict and ("model" in item or "messages" in item)
    if key == "kwargs":
        return "name" in owner and not is_model_call
    return _kind(key) == "said" and ("name" in owner or not is_model_call)


def _is_login(key: str, owner: Mapping[Any, Any]) -> bool:
    """A token may be a model's own, with its probability. A password may be a data set's puzzle."""
    if _word(key) == "token":
        return not any("prob" in _word(other) for other in owner)
    return any(other == "model" or _kind(other) == "endpoint" for other in owner)


def _is_secret_pair(name: Any, value: Any) -> bool:
    """Headers are also listed as pairs of a name and a value."""
    return type(name) is type(value) is str and bool(_SECRET_SETTING(_word(name)))
