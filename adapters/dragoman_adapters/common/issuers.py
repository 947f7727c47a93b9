"""Who made a model, and so issued the signatures in its output."""

_MAKERS = (
    ("claude", "anthropic"),
    ("anthropic", "anthropic"),
    ("gemini", "google"),
    ("google", "google"),
    ("deepseek", "deepseek"),
    ("grok", "xai"),
    ("xai", "xai"),
    ("amazon.", "amazon"),
    ("mistral", "mistral"),
    ("magistral", "mistral"),
    ("minimax", "minimax"),
    ("kimi", "moonshot"),
    ("glm", "zhipu"),
    ("qwen", "alibaba"),
    ("gpt", "openai"),
    ("openai", "openai"),
)


def issuer_of(model: object, default: str) -> str:
    """The maker that a model's name shows, or else `default`."""
    name = model.lower() if isinstance(model, str) else ""
    return next((maker for word, maker in _MAKERS if word in name), default)
