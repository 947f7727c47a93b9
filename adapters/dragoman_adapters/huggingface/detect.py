"""Claims TRL's columns, and leaves lists of messages to Chat Completions where it reads them."""

from typing import Any

from dragoman import Match, Sample

# ShareGPT claims any record whose tools are JSON text, as ms-swift's are.
OWN = Match.MARKED + 0.02
PROMPT_KEYS = ("prompt", "question", "messages", "history", "context")
MEDIA_KINDS = ("image", "audio", "video")
_BLOCKS = frozenset("text image video audio image_url audio_url video_url input_audio".split())
_OTHERS = frozenset({"model", "functions", "system"})


def is_valued(content: Any) -> bool:
    """Whether these are LLaMA-Factory's blocks, which have a `type` and a `value`."""
    first = content[0] if type(content) is list and content else None
    if type(first) is not dict or type(first.get("value")) is not str:
        return False
    return first.get("type") in (*_BLOCKS, "reasoning", "tool_call", "tools")


def _is_chat(sample: Sample, key: str) -> bool:
    """Whether a column holds text or messages. Another format's messages are left to it."""
    value, turns = sample.data.get(key), sample.inner(key)
    if type(value) is str:
        return not value.startswith(('[{"', '{"role"'))
    if type(value) is not list or "role" not in turns.keys or "parts" in turns.keys:
        return False
    blocks = turns.inner("content")
    is_known = "value" in blocks.keys or (
        blocks.values("type") <= _BLOCKS and "source" not in blocks.keys
    )
    return is_known and (not blocks.items or "type" in blocks.keys)


def is_pair(sample: Sample) -> bool:
    if not sample.top or not sample.top.isdisjoint(("conversations", "instruction")):
        return "prompt" in sample.top and _has_answers(sample, "")
    return _has_answers(sample, "") or _has_answers(sample, "_messages")


def _has_answers(sample: Sample, ending: str) -> bool:
    chosen = sample.data.get(f"chosen{ending}")
    has_prompt = any(_is_chat(sample, key) for key in PROMPT_KEYS)
    if f"rejected{ending}" not in sample.top:
        return False
    if type(chosen) is dict:  # Beside `messages`, that is ShareGPT's.
        return "role" in chosen and _is_chat(sample, "prompt")
    return _is_chat(sample, f"chosen{ending}") and (has_prompt or type(chosen) is list)


def is_completion(sample: Sample) -> bool:
    if not (sample.top and _is_chat(sample, "prompt") and _is_chat(sample, "completion")):
        return False
    turns = sample.inner("completion").items  # A log's may repeat the prompt.
    return "messages" not in sample.top and (not turns or turns[0].get("role") == "assistant")


def judge_messages(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if "content" in history.keys and "tool_call" in history.values("role"):
        calls = [turn for turn in history.items if turn.get("role") == "tool_call"]
        if calls and all("name" in str(turn.get("content")) for turn in calls):
            return Match(OWN, "ms-swift's role tool_call")
    if history.items and "role" in history.keys and is_valued(history.items[0].get("content")):
        return Match(OWN, "LLaMA-Factory's blocks with a type and a value")
    if "content" in history.keys and _has_media(history.inner("content")):
        return Match(OWN, "media blocks as transformers' processors take them")
    if "tool_calls" in history.keys and _is_for_templates(sample, history):
        # A tie with Chat Completions, which only a conversion to this format wins.
        return Match(Match.LIKELY, "calls whose arguments are objects")
    return None


def _has_media(blocks: Sample) -> bool:
    """Other formats' blocks of these types have further keys, such as `source` or `image`."""
    types = blocks.values("type")
    if types.isdisjoint(MEDIA_KINDS) or not types <= {"text", *MEDIA_KINDS}:
        return False
    return blocks.keys <= {"type", "text", "url", "path", "base64", "index"}


def _is_for_templates(sample: Sample, history: Sample) -> bool:
    calls = history.inner("tool_calls").inner("function").items
    if not calls or any(type(call.get("arguments")) is not dict for call in calls):
        return False
    tools = sample.inner("tools")
    return (
        sample.top.isdisjoint(_OTHERS)
        and all(type(turn.get("content", "")) is str for turn in history.items)
        and history.values("role") <= {"system", "user", "assistant", "tool"}
        and type(tools.data) is list
        and all(type(tool.get("function")) is dict for tool in tools.items)
    )
