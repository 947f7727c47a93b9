"""What a writer and its steps are given beside the conversation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, TypeVar

from .._model.base64_text import standard_base64
from .._model.construct import changed
from .._model.extras import put_back
from .._model.json_text import to_text
from .._model.messages import VISIBLE, Conversation, Message, visible_text
from .._model.node import NOTHING, Node
from .._model.notes import Note, as_data
from .._model.notices import NoticeKind
from .._model.parts import Media, Part, Text, ToolCall, Unknown
from .._model.survey import Survey
from .adapter import Adapter
from .ledger import Ledger
from .renaming import Renaming

N = TypeVar("N", bound=Node)


class WriteContext:
    """Carries the call's settings, and keeps the account of what the writer takes.

    A message, part or tool that the writer doesn't take is reported as lost, by the core.
    `text`, `blocks`, `arguments`, `arguments_text` and `restore` all take what they are given.
    A writer that uses none of them is taken to write what its adapter's `holds` says.
    """

    __slots__ = (
        "_ledger",
        "_surveyed",
        "_taken",
        "adapter",
        "checking",
        "format",
        "native",
        "objects",
        "options",
        "repair",
        "shape",
    )

    def __init__(
        self,
        adapter: Adapter,
        *,
        shape: str,
        options: Mapping[str, Any],
        objects: bool = False,
        repair: bool = False,
        native: bool = False,
    ) -> None:
        self.adapter: Adapter = adapter
        self.format: str = adapter.dialect_of or adapter.name
        """The name under which the target's own extras are kept."""
        self.shape: str = shape
        self.options: Mapping[str, Any] = options
        self.objects: bool = objects
        self.repair: bool = repair
        self.native: bool = native
        """The conversation is a request or a list that was read from this format."""
        self.checking: bool = native and not repair
        """Steps only report: what they return is not used."""
        self._ledger = Ledger()
        self._taken = self._ledger.taken
        self._surveyed: Survey | None = None

    def take(self, node: Node, *fields: str) -> None:
        """Record that `node` was written, with any of its `fields` that `holds` doesn't cover.

        A column of a conversation is the field `"metadata.<key>"`, and a key that a format
        left in the extras is `"<format>.<key>"`.
        """
        self._taken.add(id(node))
        for field in fields:
            self._ledger.fields[id(node), field] = True

    def expect(self, messages: Iterable[Message]) -> None:
        """Have these messages accounted for too, though they aren't the conversation's own."""
        self._ledger.expected += tuple(messages)

    def omit(self, node: Node, *fields: str) -> None:
        """Record that these `fields` weren't written here, although `holds` covers them."""
        for field in fields:
            self._ledger.fields[id(node), field] = False

    def text(self, message: Message, separator: str = "\n") -> str:
        """Take a message and its visible text, as one string."""
        take = self._taken.add
        take(id(message))
        for part in message.parts:
            if isinstance(part, VISIBLE):
                take(id(part))
        return visible_text(message, separator)

    def bare_text(self, message: Message) -> str | None:
        """Take a message that is one plain `Text` with nothing to restore, and give that text.

        For any other message it takes nothing, and gives None.
        """
        parts = message.parts
        if len(parts) != 1 or type(part := parts[0]) is not Text:
            return None
        if part.citations or part.signature or (part.extras and self.format in part.extras):
            return None
        if (extras := message.extras) and self.format in extras:
            return None
        self._taken.add(id(message))
        self._taken.add(id(part))
        return part.text

    def blocks(
        self, message: Message, writers: Mapping[type, Callable[[Any, WriteContext], Any]]
    ) -> list[Any]:
        """Take a message, and write its parts with a table from a part's class to a function.

        A part is left behind if it has no function or the function returns None. Each block
        gets its extras back, and the format's own `Unknown` blocks need no function.
        """
        take = self._taken.add
        take(id(message))
        blocks = []
        for part in message.parts:
            if writer := writers.get(type(part)):
                block = writer(part, self)
                if block is None:
                    self._taken.discard(id(part))
                    continue
                if part.extras and type(block) is dict:
                    self.restore(part, block)
            elif type(part) is Unknown and part.format == self.format:
                block = part.data
            else:
                continue
            take(id(part))
            blocks.append(block)
        return blocks

    def arguments(self, call: ToolCall) -> dict[str, Any]:
        """Take a call, and give its arguments as an object. Broken ones are wrapped."""
        self._taken.add(id(call))
        if call.arguments is not None:
            return call.arguments
        message = f"the arguments of {call.name!r} are no JSON object, and are under '_raw'"
        self.note("change", "arguments-wrapped", message, call.raw_arguments, at=call)
        return {"_raw": call.raw_arguments}

    def arguments_text(self, call: ToolCall) -> str:
        """Take a call, and give its arguments as text: the model's own, if it is still true."""
        self._taken.add(id(call))
        return to_text(call.arguments) if call.raw_arguments is None else call.raw_arguments

    def base64(self, media: Media) -> str:
        """Inline media's data in standard base64. What doesn't decode is passed on as it is.

        So is all data that goes back to its own format, unless `repair` is on.
        """
        data = media.data or ""
        standard = data if self.checking else standard_base64(data)
        if standard != data:
            message = "the data was rewritten as standard base64"
            self.note("change", "media-reencoded", message, data, at=media)
        return standard

    def signature(self, part: Part) -> str | None:
        """Take a part's signature. Those of other issuers never reach the writer."""
        if part.signature is None:
            return None
        self._ledger.fields[id(part), "signature"] = True
        return part.signature.value

    def hints(self, node: Node) -> Mapping[str, Any]:
        """The hints that this format's reader left on a node."""
        if not node.extras or self.format not in node.extras:
            return NOTHING
        hints: Mapping[str, Any] = node.extras[self.format].get("hints", NOTHING)
        return hints

    def restore(self, node: Node, out: dict[str, Any]) -> dict[str, Any]:
        """Take a node, and add to `out` what this format's reader kept of it. Returns `out`."""
        self._taken.add(id(node))
        if self.format in node.extras:
            kept = node.extras[self.format]
            self._ledger.restored.add(id(node))
            put_back(kept, out)
            if isinstance(node, Conversation):
                for key in kept.get("columns", ()):
                    if key in node.metadata and key not in out:
                        out[key] = node.metadata[key]
                        self.take(node, f"metadata.{key}")
        return out

    def note(
        self,
        kind: NoticeKind,
        code: str,
        message: str,
        value: Any = None,
        *,
        at: Node | None = None,
    ) -> None:
        """Give a notice about the message, part or tool `at`. `value` may be a node."""
        origin = None if at is None else self._ledger.origins.get(id(at), id(at))
        if isinstance(value, Node):  # Copied now, as the output may share its arguments.
            value = as_data(value)
        self._ledger.notes.append(Note(kind, code, message, value, origin))

    def fault(
        self,
        code: str,
        problem: str,
        remedy: str,
        value: Any = None,
        *,
        at: Node | None = None,
        invasive: bool = False,
    ) -> bool:
        """Report a broken rule from a step, and learn whether to mend it.

        The notice is a `change` if so and a `problem` if not. An `invasive` remedy invents or
        removes something, and needs `repair=True`. Word it to follow "dragoman can".
        """
        if self.checking or (invasive and not self.repair):
            self._ledger.mendable = True
            self.note("problem", code, f"{problem}; repair can {remedy}", value, at=at)
            return False
        self.note("change", code, f"{problem}; dragoman had to {remedy}", value, at=at)
        return True

    def evolve(self, node: N, **changes: Any) -> N:
        """`attrs.evolve` for steps: the copy keeps the node's place in notices and accounts."""
        copy = changed(node, **changes)
        self.replace(node, copy)
        return copy

    def answered(self, conversation: Conversation) -> dict[int, ToolCall]:
        """What `toolkit.answered_calls` gives, from the work that the steps share."""
        survey = self.survey(conversation)
        return {index: survey.calls[place] for index, place in survey.pairs.items()}

    def kinds(self, conversation: Conversation) -> Set[type]:
        """The classes of its messages and parts. A step can leave at once if none concerns it."""
        return self.survey(conversation).kinds

    def discard(self, node: Node) -> None:
        """Record that a step removed a node, and that its own notice holds the node whole."""
        self._ledger.settled.add(id(node))

    def replace(self, old: Node, new: Node) -> None:
        """Record that `new` stands for `old` from here on, in notices and accounts."""
        ledger = self._ledger
        ledger.kept.append(new)
        ledger.origins[id(new)] = ledger.origins.get(id(old), id(old))

    def renamed(self, renaming: Renaming) -> None:
        """Record what a step changed about a tool, so that `reply_to` can change it back."""
        self._ledger.renamings += (renaming,)

    def is_copy(self, node: Node) -> bool:
        """Whether a step, or the core, has put this node in the place of another."""
        return id(node) in self._ledger.origins

    def survey(self, conversation: Conversation) -> Survey:
        """What one walk through the messages found. The steps share it."""
        survey = self._surveyed
        if survey is None or survey.messages is not conversation.messages:
            survey = self._surveyed = Survey(conversation.messages)
        return survey
