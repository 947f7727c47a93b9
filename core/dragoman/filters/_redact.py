"""Masks secrets."""

import re

from dragoman import Conversation

MASK = "[redacted]"

# Each starts at the edge of a word, so that a long run of letters is scanned only once.
SECRETS = "|".join(
    [
        r"(?<![\w.+-])(?!git@)[\w.+-]++@(?!\dx\.(?:png|jpe?g|webp)\b)"
        r"[\w-]++(?:\.[\w-]++)*\.[^\W\d_]{2,}",
        r"\b(?:sk_|[spr]k-|[pr]k_(?=live_|test_))(?=[\w-]{0,80}\d|[\w-]{32})[\w-]{16,}",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|gsk_|pypi-|lsv2_)[\w-]{16,}",
        r"\b(?:hf_|npm_|xai-)(?=[\w-]{0,8}[A-Za-z0-9]{16})[\w-]+",
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"\b(?:AIza[\w-]{30,}|ya29\.[\w.-]{20,})",
        r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
        r"(?<=\b[Bb]earer )(?=[\w.~+/=-]{0,80}[\d_-])[\w.~+/=-]{8,}",
        r"(?:(?<=Authorization: Basic )|(?<=Authorization\": \"Basic ))[\w+/=]+",
        r"(?<=://)[^\s/:@]++:[^\s/@]++(?=@)",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w+/=\s\\:,]*+(?:-----END [A-Z ]*PRIVATE KEY-----)?",
        r"(?i:(?:api[_-]?key|secret(?:_access)?(?:_key)?|token|password)[\"']? ?[=:] ?[\"']?)"
        r"(?P<secret>(?=[^\s\"',;&]{0,80}\d)[^\s\"',;&\\]{8,})",
    ]
)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"it is no regular expression ({error})") from None


def redact(conversation: Conversation, secrets: re.Pattern[str]) -> Conversation:
    return conversation.map_text(lambda text: secrets.sub(_masked, text), thorough=True)


def _masked(match: re.Match[str]) -> str:
    """Of a match that has a group named `secret`, only that group is masked."""
    if match.groupdict().get("secret") is None:
        return match[0] and MASK
    start, end = (place - match.start() for place in match.span("secret"))
    return match[0][:start] + MASK + match[0][end:]
