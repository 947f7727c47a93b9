"""Drop-ins for `erniebot_agent.memory.messages` that need no `erniebot_agent`."""

import logging
import re
from collections.abc import Sequence
from typing import Any, Protocol, Self, TypedDict

from .files import FILE_ID

__all__ = [
    "AIMessage",
    "AIMessageChunk",
    "FunctionCall",
    "FunctionMessage",
    "HumanMessage",
    "Message",
    "PluginInfo",
    "SearchInfo",
    "SystemMessage",
    "TokenUsage",
]

_log = logging.getLogger(__name__)

_HAN = re.compile(r"[\u4e00-\u9fff]")
_WORD = re.compile(r"[^\W\u4e00-\u9fff]+")


class FunctionCall(TypedDict):
    name: str
    thoughts: str
    arguments: str


class TokenUsage(TypedDict):
    prompt_tokens: int
    completion_tokens: int


class SearchInfo(TypedDict):
    results: list[dict[str, Any]]


class PluginInfo(TypedDict):
    names: list[str]


class _File(Protocol):
    def get_file_repr(self) -> str: ...


class Message:
    """A message with any role. `role` and `content` are read-only."""

    # The instance attributes have the originals' names, so that `vars()` saves read alike.
    def __init__(self, role: str, content: str, token_count: int | None = None) -> None:
        self._role = role
        self._content = content
        self._token_count = token_count
        self._to_dict_keys = ["role", "content"]

    @property
    def role(self) -> str:
        return self._role

    @property
    def content(self) -> str:
        return self._content

    @property
    def token_count(self) -> int:
        """Raises `AttributeError` until it is set. Setting it again logs a warning."""
        if self._token_count is None:
            raise AttributeError("this message's token count has not been set")
        return self._token_count

    @token_count.setter
    def token_count(self, count: int) -> None:
        if self._token_count is not None:
            _log.warning("this message's token count has been set before, and is replaced")
        self._token_count = count

    def to_dict(self) -> dict[str, Any]:
        """The message as the ERNIE Bot SDK takes it."""
        return {key: getattr(self, key) for key in self._to_dict_keys}

    def __str__(self) -> str:
        return f"<{self._summary()}>"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._summary()}>"

    def _summary(self) -> str:
        values = Message.to_dict(self).items()
        shown = [f"{key}: {value!r}" for key, value in values if value not in (None, "")]
        counted = [] if self._token_count is None else [f"token_count: {self._token_count}"]
        return ", ".join(shown + counted)


class SystemMessage(Message):
    """Instructions. Its token count is its number of characters."""

    def __init__(self, content: str) -> None:
        super().__init__("system", content, len(content))


class HumanMessage(Message):
    """The user's turn."""

    def __init__(self, content: str) -> None:
        super().__init__("user", content)

    @classmethod
    async def create_with_files(
        cls, text: str, files: Sequence[_File], *, include_file_urls: bool = False
    ) -> Self:
        """`text`, and then a line for each file. Text that already holds file ids stays as it is.

        A file needs `get_file_repr()`. With `include_file_urls` it needs
        `async create_temporary_url()` and `get_file_repr_with_url(url)`, or `TypeError` is raised.
        """
        if not len(files):
            return cls(text)
        if FILE_ID.search(text):
            _log.warning("the text already holds file ids, so the files are ignored")
            return cls(text)
        lines = [await _with_url(f) if include_file_urls else f.get_file_repr() for f in files]
        return cls("\n".join([text, *lines]))


async def _with_url(file: Any) -> str:
    if not (hasattr(file, "create_temporary_url") and hasattr(file, "get_file_repr_with_url")):
        raise TypeError(f"a {type(file).__name__} can have no URL; only a remote file can")
    line: str = file.get_file_repr_with_url(await file.create_temporary_url())
    return line


class AIMessage(Message):
    """The model's turn. Without `token_usage`, its token count is estimated as ERNIE does."""

    def __init__(
        self,
        content: str,
        function_call: FunctionCall | None = None,
        token_usage: TokenUsage | None = None,
        plugin_info: PluginInfo | None = None,
        search_info: SearchInfo | None = None,
        clarify: bool | None = False,
    ) -> None:
        if token_usage is None:
            token_usage = {"prompt_tokens": 0, "completion_tokens": _estimate(content)}
        super().__init__("assistant", content, token_usage["completion_tokens"])
        self._to_dict_keys += ["function_call", "plugin_info", "search_info"]
        self.function_call = function_call
        self.query_tokens_count = token_usage["prompt_tokens"]
        self.plugin_info = plugin_info
        self.search_info = search_info
        self.clarify = clarify


def _estimate(text: str) -> int:
    return len(_HAN.findall(text)) + int(len(_WORD.findall(text)) * 1.3)


class AIMessageChunk(AIMessage):
    """A piece of a streamed turn."""


class FunctionMessage(Message):
    """The result of a call to the function `name`."""

    def __init__(self, name: str, content: str) -> None:
        super().__init__("function", content)
        self._to_dict_keys.insert(1, "name")
        self.name = name
