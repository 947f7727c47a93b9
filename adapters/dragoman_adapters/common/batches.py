"""A line of a batch job's input: a request's body under one key, and an id beside it."""

import re
from collections.abc import Set
from typing import Any

import attrs

from dragoman import Conversation, WriteContext
from dragoman.toolkit import to_text

from .keywords import is_clients, is_private

__all__ = ["BatchLine"]

_STREAMING = ("stream", "stream_options")


@attrs.frozen
class BatchLine:
    """One service's lines.

    `keys` are those that its requests have. `legal_id` is a pattern for the id that it requires.
    A service that `needs_model` has it in each line, and the others in the job.
    """

    id_key: str
    body_key: str
    keys: Set[str]
    legal_id: str | None = None
    needs_model: bool = False
    endpoint: str | None = None

    def write(
        self, conversation: Conversation, request: dict[str, Any], context: WriteContext
    ) -> dict[str, Any]:
        column = self._id_column(conversation, context)
        body = self._body(conversation, {k: v for k, v in request.items() if k != column}, context)
        if self.needs_model and not body.get("model"):
            message = "a line of a batch needs a model; name one with settings="
            context.note("problem", "setting-missing", message, "model")
        line: dict[str, Any] = {}
        if id := self._id(conversation, column, body, context):
            line[self.id_key] = id
        if self.endpoint:
            line |= {"method": "POST", "url": self._url(conversation, self.endpoint, context)}
        return line | {self.body_key: body}

    def _id_column(self, conversation: Conversation, context: WriteContext) -> str | None:
        # Outside Gemini's own lines, a column `key` may be a secret or the right answer.
        geminis = ["key"] if conversation.source == "gemini" else []
        for key in ("custom_id", "recordId", *geminis, "id"):
            value = conversation.metadata.get(key)
            if type(value) in (str, int) and value != "":
                context.take(conversation, f"metadata.{key}")
                return key
        return None

    def _id(
        self, conversation: Conversation, column: str | None, body: Any, context: WriteContext
    ) -> str | None:
        given = None if column is None else str(conversation.metadata[column])
        if given and (turn := conversation.extras.get("split-turns", {}).get("hints")):
            old, given = given, f"{given}-turn-{turn.get('turn')}"
            message = f"the turns of one record can't share its id {old!r}; this one is {given!r}"
            context.note("change", "id-illegal", message, {"old": old, "new": given})
        if self.legal_id is None or (given and re.fullmatch(self.legal_id, given)):
            return given
        if given is None:
            # Services refuse a file with one id twice, and a file may hold one prompt twice.
            place = conversation.location and attrs.astuple(conversation.location)
            id = f"request-{_digest([body, dict(conversation.metadata), list(place or ())])}"
            message = (
                f"this record has no id, so its line got {id!r}, made from its content and place"
            )
            context.note("change", "id-missing", message, id)
        else:
            id = f"{re.sub('[^a-zA-Z0-9_-]', '_', given)[:40]}-{_digest(given)}"
            message = f"{context.adapter.name} refuses the id {given!r}; it is now {id!r}"
            context.note("change", "id-illegal", message, {"old": given, "new": id})
        return id

    def _body(
        self, conversation: Conversation, request: dict[str, Any], context: WriteContext
    ) -> dict[str, Any]:
        """A key that the service doesn't list is a vendor's setting if the input named a model."""
        extra: dict[str, Any] = {}
        if type(request.get("extra_body")) is dict:  # An SDK would have merged it.
            extra = request.pop("extra_body")
        is_request = self.needs_model and "model" in context.hints(conversation).get("settings", ())
        body, left = {}, {}
        for key, value in (request | extra).items():
            if key in self.keys:
                is_sent = not is_clients(key) and not (key in _STREAMING and value)
            else:
                is_sent = (is_request or key in extra) and not is_private(key, value)
            if is_sent:
                body[key] = value
            elif key in conversation.metadata:
                context.omit(conversation, f"metadata.{key}")
            elif value is not None:
                left[key] = value
        if left:
            message = f"a line of a batch has no place for {', '.join(map(str, left))}"
            context.note("detail", "extras-dropped", message, left)
        return body

    @staticmethod
    def _url(conversation: Conversation, endpoint: str, context: WriteContext) -> str:
        """Azure's lines have the path without its version."""
        url = conversation.metadata.get("url")
        if conversation.metadata.get("method") == "POST" and type(url) is str:
            context.take(conversation, "metadata.method", "metadata.url")
            if url == endpoint.removeprefix("/v1"):
                return url
        return endpoint


def _digest(value: Any) -> str:
    import hashlib

    return hashlib.sha256(to_text(value).encode(errors="surrogatepass")).hexdigest()[:16]
