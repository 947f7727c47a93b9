"""How many recorded requests each converter recognises, and gives back unchanged."""

import copy
import logging
import warnings

import dragoman

from .peers import LINGUAFRANCA, ROSETTA, linguafranca, rosetta
from .runs import CORPUS, read_lines
from .speed import PROVIDERS, requests_in

HISTORY = {"openai-responses": "input", "gemini": "contents"}


def requests_of(format):
    if not CORPUS.is_dir():
        return requests_in(format)
    return [r for path in (CORPUS / format).glob("*.requests.jsonl") for r in read_lines(path)]


def holds(trial, format, request):
    try:
        return bool(trial(format, copy.deepcopy(request), request))
    except Exception:
        return False


def row(name, formats, detects, returns):
    def same_history(format, given, original):
        key = HISTORY.get(format, "messages")
        return returns(format, given)[key] == original[key]

    requests = [(format, request) for format in formats for request in requests_of(format)]
    trials = (
        detects and (lambda format, given, _: detects(format, given)),
        same_history,
        lambda format, given, original: returns(format, given) == original,
    )
    counts = [sum(holds(trial, *each) for each in requests) if trial else "-" for trial in trials]
    print(f"{name:<14}{len(formats):>8}{len(requests):>10}" + "".join(f"{n:>15}" for n in counts))


def report():
    import llm_rosetta

    def we_detect(format, request):
        return dragoman.detect(request).format == format

    def we_return(format, request):
        return dragoman.convert(request, to=format, source=format).data

    def it_detects(format, request):
        found = llm_rosetta.detect_provider(request)
        return found.replace("open_", "openai_").startswith(ROSETTA[format])

    print(f"{'':<14} formats  requests   format named   same history   same request")
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        row("dragoman", PROVIDERS, we_detect, we_return)
        row("dragoman", ROSETTA, we_detect, we_return)
        row("llm-rosetta", ROSETTA, it_detects, lambda f, request: rosetta(f, f)(request))
        row("dragoman", LINGUAFRANCA, we_detect, we_return)
        row("linguafranca", LINGUAFRANCA, None, lambda f, request: linguafranca(f, f)(request))
