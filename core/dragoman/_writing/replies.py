"""Gets the model's turn ready for the caller whose request it answers."""

from typing import Any, NamedTuple

import attrs

from .._contract.renaming import Renaming
from .._contract.write_context import WriteContext
from .._model.errors import InvalidInputError
from .._model.messages import AIMessage, Conversation
from .._model.parts import ToolCall, Unknown
from .._model.settings import Settings

REPLY_SHAPES = ("response", "stream")


class Request(NamedTuple):
    """What a reply needs to know of the request that was sent."""

    model: str | None = None
    renamings: tuple[Renaming, ...] = ()


NO_REQUEST = Request()


def last_turn(conversation: Conversation) -> AIMessage:
    for message in reversed(conversation.messages):
        if isinstance(message, AIMessage):
            return message
    raise InvalidInputError("a reply is the model's turn, and this conversation has none")


class Reply:
    """A request's steps don't apply to a reply: its calls are open, and its names the caller's."""

    def __init__(self, request: Request, context: WriteContext) -> None:
        self._request = request
        self._context = context
        self._issuer: str | None = None
        self._seed = ""
        self._ids: dict[int, str] = {}

    def of(self, conversation: Conversation) -> Conversation:
        """The conversation with its last model turn alone."""
        turn = self.start(last_turn(conversation), conversation)
        parts = [self.part(index, part) for index, part in enumerate(turn.parts)]
        turn = self._context.evolve(turn, parts=[part for part in parts if part is not None])
        return self._context.evolve(conversation, messages=[turn])

    def start(self, turn: AIMessage, conversation: Conversation | None = None) -> AIMessage:
        """Call it at each turn's start."""
        context, model, turn = self._context, turn.model, self.named(turn)
        self._seed, self._ids = f"{self._seed}{turn.id}"[-200:], {}
        encoder = context.adapter.encoder
        if "signatures" in context.adapter.holds and not getattr(encoder, "names_issuers", False):
            alone = attrs.evolve(conversation or Conversation(), messages=[turn])
            if model:  # The model that answered, which may tell the adapter its issuer.
                alone = attrs.evolve(alone, settings=Settings(model))
            self._issuer = context.options.get("issuer") or context.adapter.issuer(alone)
        return turn

    def named(self, turn: AIMessage) -> AIMessage:
        model = self._request.model
        return self._context.evolve(turn, model=model) if model and not turn.model else turn

    def carries(self, signature: Any) -> bool:
        """A format that doesn't hold signatures in requests takes those that it has a place for."""
        return self._issuer in (None, signature.issuer)

    def rewrites(self, call: Any) -> bool:
        """Whether this call's arguments are changed back, which needs them whole."""
        name = call.name
        for renaming in reversed(self._request.renamings):
            if renaming.sent == name:
                if renaming.arguments:
                    return True
                name = renaming.name
        return False

    def part(self, index: Any, part: Any) -> Any:
        """The part as the caller is to get it, or None for another format's block."""
        context = self._context
        if type(part) is Unknown and part.format != context.format:
            return None
        if part.signature is not None and not self.carries(part.signature):
            part = context.evolve(part, signature=None)
        if type(part) is ToolCall:
            part = self._restored(part)
            if not part.id and "call-ids" in context.adapter.holds:
                part = context.evolve(part, id=self._id(index, part))
        return part

    def _restored(self, call: ToolCall) -> ToolCall:
        for renaming in reversed(self._request.renamings):
            if renaming.sent == call.name:
                changes: dict[str, Any] = {"extras": {**call.extras, **renaming.extras}}
                if renaming.arguments and call.arguments:
                    given = renaming.arguments(call.arguments)
                    is_text = isinstance(given, str)
                    changes["arguments"] = None if is_text else given
                    changes["raw_arguments"] = given if is_text else None
                call = self._context.evolve(call, name=renaming.name, **changes)
        return call

    def _id(self, index: int, call: ToolCall) -> str:
        """The same in every process, and another for each response that has an id."""
        if index not in self._ids:
            import hashlib

            seed = f"{self._seed} {index} {call.name}".encode(errors="surrogatepass")
            id = self._ids[index] = f"call_{hashlib.sha256(seed).hexdigest()[:24]}"
            self._context.note("change", "id-missing", f"this call got the id {id!r}", id, at=call)
        return self._ids[index]
