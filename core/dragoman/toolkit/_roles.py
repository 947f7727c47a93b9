"""From a role to the class of its messages."""

from .._messages import CLASS_OF_ROLE, Message


def message_class(role: str) -> type[Message]:
    """The class for a canonical role, and `Message` itself for any other."""
    return CLASS_OF_ROLE.get(role, Message)
