"""Finds the runs that retrieved passages were for."""

from collections.abc import Sequence

from .observation import Observation


def passages(runs: Sequence[Sequence[Observation]], spans: list[Observation]) -> list[list[str]]:
    """For each run, given as its calls, the passages that were retrieved for it, each once."""
    found: list[dict[str, None]] = [{} for _ in runs]
    retrievers = _outermost(spans)
    by_trace: dict[str, list[tuple[int, Observation]]] = {}
    for number, calls in enumerate(runs if retrievers else ()):
        for call in calls:
            by_trace.setdefault(call.trace, []).append((number, call))
    for retriever in retrievers:
        for number in _readers(retriever, by_trace.get(retriever.trace, [])):
            found[number].update(dict.fromkeys(retriever.passages or ()))
    return [list(each) for each in found]


def _outermost(spans: list[Observation]) -> list[Observation]:
    """A retriever that wraps others, as one that reranks does, returns what was used."""
    retrievers = [span for span in spans if span.passages is not None]
    wrappers = {(span.trace, span.id) for span in retrievers if span.id}
    return [span for span in retrievers if (span.trace, span.parent) not in wrappers]


def _readers(retriever: Observation, calls: list[tuple[int, Observation]]) -> set[int]:
    """The runs whose later requests quote a passage, or else the run of the agent's next call."""
    calls = sorted(calls, key=lambda each: each[1].start)
    later = [(number, call) for number, call in calls if call.start >= retriever.start]
    texts = [text.strip() for text in retriever.passages or () if text.strip()]
    quoting = {
        number
        for number, call in later
        if any(text in message.text for message in call.input for text in texts)
    }
    own = [n for n, call in (*later, *calls[::-1]) if call.place.agent == retriever.place.agent]
    overviews = {number for number, call in calls if call.is_task}
    return overviews | (quoting or set(own[:1] or [number for number, _ in later[:1]]))
