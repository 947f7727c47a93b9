"""Runs filters between the reader and the writer."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import attrs

from .._contract.filter import Filter, Filtered
from .._model.errors import DragomanError, OptionError, PluginError, one_line
from .._model.messages import Conversation, HumanMessage
from .._plugins.catalogue import Catalogue
from .validate import validated

Given = str | Filter | Callable[[Conversation], Filtered]

_MESSAGE = re.compile(r"messages\[(\d+)\]")


class Filters:
    """Filters in a row. Their names and arguments are checked at once."""

    def __init__(self, given: Given | Iterable[Given], catalogue: Catalogue) -> None:
        is_one = isinstance(given, str | Filter) or not isinstance(given, Iterable)
        self._given: tuple[Any, ...] = (given,) if is_one else tuple(given)  # type: ignore[arg-type]
        self._catalogue = catalogue
        self._bound = [self._bind(each) for each in self._given]

    def __reduce__(self) -> tuple[Any, ...]:
        return Filters, (self._given, self._catalogue)

    def __call__(self, conversation: Conversation) -> list[Conversation]:
        found = [conversation]
        for filter, arguments in self._bound:
            found = [out for each in found for out in _run(filter, arguments, each)]
        return found

    def masked(self, text: str) -> str:
        """Text that may quote the input, without what the filters hide."""
        for filter, arguments in self._bound:
            if filter.masks:
                found = _run(filter, arguments, Conversation([HumanMessage(text)]))
                text = "".join([message.text for each in found for message in each.messages])
        return text

    def mask_error(self, error: DragomanError) -> None:
        """Its message may quote the input, and its path has the input's keys."""
        error.message = self.masked(error.message)
        error.path = error.path and self.masked(error.path)

    def _bind(self, given: Any) -> tuple[Filter, tuple[Any, ...]]:
        text = None
        if isinstance(given, str):
            name, has_text, rest = given.partition("=")
            filter, text = self._catalogue.filters.get(name.strip()), rest if has_text else None
        elif isinstance(given, Filter):
            filter = given
        elif callable(given):
            filter = Filter(getattr(given, "__name__", type(given).__name__), given)
        else:
            raise OptionError(f"a filter is a name or a function, not {given!r}")
        text = filter.default if text is None else text
        if bool(text) != bool(filter.argument):
            raise OptionError(f"name this filter as {filter.usage}, not as {given!r}")
        try:
            return filter, (filter.parse(text),) if text else ()
        except ValueError as error:
            raise OptionError(f"the filter {filter.usage} can't take that: {error}") from None


def _run(
    filter: Filter, arguments: tuple[Any, ...], conversation: Conversation
) -> list[Conversation]:
    try:
        result = filter.function(conversation, *arguments)
        found = (
            [result] if isinstance(result, Conversation) else list(() if result is None else result)
        )
        for each in found:
            if not isinstance(each, Conversation):
                raise TypeError(
                    f"expected a Conversation, several or None, not a {type(each).__name__}"
                )
    except DragomanError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"the filter {filter.name!r} failed ({one_line(error)})") from error
    return [validated(_with_paths(each, conversation)) for each in found]


def _with_paths(new: Conversation, old: Conversation) -> Conversation:
    """The notices from reading follow their messages, and go with those that were removed."""
    if not new.notices or new.notices != old.notices or len(new.messages) == len(old.messages):
        return new
    places = {
        id(node): index
        for index, message in enumerate(new.messages)
        for node in (message, *message.parts)
    }
    is_traceable = all(
        not {id(message), *map(id, message.parts)}.isdisjoint(known)
        for known in [{id(node) for message in old.messages for node in (message, *message.parts)}]
        for message in new.messages
    )
    notices = []
    for notice in new.notices:
        match = _MESSAGE.match(notice.path)
        if match is None or int(match[1]) >= len(old.messages):
            notices.append(notice)
            continue
        message = old.messages[int(match[1])]
        found = [places[id(node)] for node in (message, *message.parts) if id(node) in places]
        if found or not is_traceable:
            notices.append(attrs.evolve(notice, path=f"messages[{found[0]}]" if found else ""))
    return attrs.evolve(new, notices=notices)
