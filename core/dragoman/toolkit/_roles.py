"""The usual words for each role, and the class of its messages."""

from .._model.messages import CLASS_OF_ROLE, Message

_WORDS = {
    "user": "user human customer prompter",
    "assistant": "assistant ai agent bot chatbot model llm gpt chatgpt bard bing claude",
}
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}


def usual_role(word: str) -> str | None:
    """`"user"` or `"assistant"` for a usual word for either, such as "Bot", and else None."""
    return _ROLE_OF_WORD.get(word.strip().lower())


def message_class(role: str) -> type[Message]:
    """The class for a canonical role, and `Message` itself for any other."""
    return CLASS_OF_ROLE.get(role, Message)
