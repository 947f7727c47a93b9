"""Live translation of a Claude stream for a caller that speaks Chat Completions."""

import copy
import json

import dragoman

from .speed import race

REQUEST = {"model": "demo", "max_tokens": 9, "messages": [{"role": "user", "content": "Go."}]}


def events(count):
    """A turn with text and a call, each in `count` deltas."""
    arguments = json.dumps({"note": "word " * count})
    call = dragoman.ToolCall.from_json("note", arguments, id="c")
    turn = dragoman.AIMessage(["word " * count, call], usage=dragoman.Usage(9, output_tokens=9))
    for event in dragoman.convert([turn], to="anthropic", shape="stream").data:
        key = next((key for key in ("text", "partial_json") if key in event.get("delta", ())), None)
        text = event["delta"][key] if key else ""
        for start in range(0, len(text), 5):
            yield event | {"delta": event["delta"] | {key: text[start : start + 5]}}
        if not key:
            yield event


def ours(stream):
    for _ in dragoman.convert_stream(stream, to="openai-chat"):
        pass


def rosetta(stream):
    from llm_rosetta.pipeline import ConversionPipeline

    pipeline = ConversionPipeline("openai_chat", "anthropic")
    pipeline.convert_request(copy.deepcopy(REQUEST))
    processor = pipeline.create_stream_processor()
    for event in stream:
        processor.process_chunk(event)


def report():
    costs = {}
    for count in (1_000, 10_000):
        stream = list(events(count))
        contenders = {"dragoman": ours, "llm-rosetta": rosetta}
        found = costs[count] = race(contenders, [stream], rounds=5, messages=len(stream))
        print(
            f"{len(stream)} events:",
            *[f"{name} {cost:.2f} µs an event," for name, cost in found.items()],
        )
    growth = 10 * costs[10_000]["dragoman"] / costs[1_000]["dragoman"]
    print(f"ten times the events take {growth:.1f} × the time")
