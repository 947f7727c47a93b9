"""Conversions in this process. Contenders take turns, and each one's best round counts."""

import copy
import gc
import itertools
import json
import time

import dragoman
from dragoman._contract.sample import Sample
from dragoman._reading.detection import ask

from .peers import MODEL, PEERS, PURE_PYTHON
from .runs import chat_runs

PROVIDERS = ("openai-chat", "openai-responses", "anthropic", "gemini", "bedrock")


def race(contenders, inputs, rounds, fresh=copy.deepcopy):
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
    messages = sum(map(len, chat_runs()))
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


def headline():
    adapters = [dragoman.get_adapter(name) for name in dragoman.formats()]
    contenders = {
        "dragoman": ours("anthropic"),
        "  with notices left unread": lambda data: dragoman.convert(data, to="anthropic"),
        f"  detection alone, {len(adapters)} formats": lambda data: ask(adapters, Sample(data, {})),
        **peers_for("openai-chat", "anthropic", PEERS),
        "copy.deepcopy": copy.deepcopy,
    }
    print("OpenAI Chat to Anthropic")
    show(race(contenders, requests_in("openai-chat"), rounds=25))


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

    messages = [dragoman.convert(run, to="langchain", objects=True).data for run in chat_runs()]
    print("LangChain's objects to OpenAI Chat")
    contenders = {"dragoman": ours("openai-chat"), "LangChain": convert_to_openai_messages}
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
