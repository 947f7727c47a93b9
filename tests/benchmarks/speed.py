"""Conversions in this process. Contenders take turns, and each one's best round counts."""

import copy
import gc
import itertools
import json
import time

import dragoman

from .peers import MODEL, PEERS, PURE_PYTHON
from .runs import CORPUS, chat_runs, read_lines

PROVIDERS = ("openai-chat", "openai-responses", "anthropic", "gemini", "bedrock")


def race(contenders, inputs, rounds, fresh=copy.deepcopy, messages=None):
    """Microseconds a message. Some peers change their input, so each round gets a fresh copy."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds + 1):
        for name, convert in contenders.items():
            copies = fresh(inputs)
            gc.collect()
            gc.freeze()  # Or collections would walk through all the peers' modules.
            start = time.process_time()
            for each in copies:
                convert(each)
            best[name] = min(best[name], time.process_time() - start)
    messages = messages or sum(map(len, chat_runs()))
    return {name: seconds * 1e6 / messages for name, seconds in best.items()}


def requests_in(format):
    """With the settings that peers insist on."""
    settings = {"model": MODEL, **({"max_tokens": 99} if format == "anthropic" else {})}
    if format == "bedrock":
        settings = {"modelId": MODEL}
    requests = [dragoman.convert(run, to=format).data | settings for run in chat_runs()]
    return json.loads(json.dumps(requests))


def ours(target):
    """With detection among all formats, and every notice built."""
    return lambda data: dragoman.convert(data, to=target).notices


def peers_for(source, target, names):
    return {name: found for name in names if (found := PEERS[name](source, target))}


def show(costs, base="dragoman"):
    for name, cost in costs.items():
        print(f"{name:<34}{cost:7.2f} µs a message {cost / costs[base]:6.2f} × {base}")


def dumped(message):
    """With the nulls that the SDK's `model_dump()` gives the model's turn."""
    unset = dict.fromkeys(("refusal", "annotations", "audio", "function_call", "tool_calls"))
    return unset | message if message["role"] == "assistant" else message


def recorded(contenders):
    """The recorded Chat requests that every contender takes."""

    def is_taken(request):
        if '"http' in json.dumps(request["messages"]):  # A peer would fetch it.
            return False
        try:
            for convert in contenders.values():
                convert(copy.deepcopy(request))
        except Exception:
            return False
        return True

    paths = sorted((CORPUS / "openai-chat").glob("*.requests.jsonl"))
    return [request for path in paths for request in read_lines(path) if is_taken(request)]


def headline():
    runs, settings = chat_runs(), {"model": MODEL, "max_tokens": 99, "temperature": 0.5}
    ourselves = {"dragoman": ours("anthropic"), "copy.deepcopy": copy.deepcopy}
    everyone = ourselves | peers_for("openai-chat", "anthropic", PEERS)
    in_two_calls = {
        "write(read(x))": lambda x: dragoman.write(dragoman.read(x), "anthropic").notices
    }
    races = {
        "lists": (ourselves | in_two_calls, runs),
        "requests with settings": (everyone, [{**settings, "messages": run} for run in runs]),
        "the same with the nulls of model_dump()": (
            everyone,
            [{**settings, "messages": list(map(dumped, run))} for run in runs],
        ),
        "recorded requests": (everyone, recorded(everyone)),
    }
    for title, (contenders, inputs) in races.items():
        if inputs:
            print(f"OpenAI Chat to Anthropic: {len(inputs)} {title}")
            messages = sum(len(each if type(each) is list else each["messages"]) for each in inputs)
            show(race(contenders, inputs, rounds=15, messages=messages))


def pairs():
    print(f"{'µs a message':<38}{'dragoman':>9}" + "".join(f"{n:>20}" for n in PURE_PYTHON))
    inputs = {format: requests_in(format) for format in PROVIDERS}
    for source, target in itertools.permutations(PROVIDERS, 2):
        contenders = {"dragoman": ours(target), **peers_for(source, target, PURE_PYTHON)}
        costs = race(contenders, inputs[source], rounds=7)
        cells = [
            f"{costs[name]:.1f} ({costs[name] / costs['dragoman']:.2f} ×)" if name in costs else "-"
            for name in PURE_PYTHON
        ]
        row = f"{source + ' to ' + target:<38}{costs['dragoman']:9.1f}"
        print(row + "".join(f"{cell:>20}" for cell in cells), flush=True)


def frameworks():
    from langchain_core.messages import convert_to_openai_messages
    from ragas.integrations import swarm

    from dragoman_adapters import langchain as drop_ins

    messages = [dragoman.convert(run, to="langchain", objects=True).data for run in chat_runs()]
    print("LangChain's objects to OpenAI Chat")
    contenders = {
        "dragoman": ours("openai-chat"),
        "dragoman's drop-in": drop_ins.convert_to_openai_messages,
        "LangChain": convert_to_openai_messages,
    }
    show(race(contenders, messages, rounds=7, fresh=list))
    # ragas' converter takes no system message, and needs tool_calls on each assistant turn.
    runs = [[{"tool_calls": None, **message} for message in run[1:]] for run in chat_runs()]
    print("Swarm's messages to ragas' objects")
    contenders = {
        "dragoman": lambda data: dragoman.convert(data, to="ragas", objects=True).notices,
        "ragas": swarm.convert_to_ragas_messages,
    }
    show(race(contenders, runs, rounds=7))


def length():
    run = [message for each in chat_runs() for message in each[1:]]

    def cost(target, times):
        inputs = [json.loads(json.dumps(run * times))]
        return race({target: ours(target)}, inputs, rounds=5, fresh=list)[target]

    print(f"one conversation of ten times {len(run)} messages")
    for target in ("anthropic", "ragas"):
        usual = cost(target, 10) / cost(target, 1)
        gc.disable()
        paused = cost(target, 10) / cost(target, 1)
        gc.enable()
        print(f"to {target}: {usual:.1f} × the time, and {paused:.1f} × with the collector paused")
