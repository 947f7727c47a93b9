"""One small agent run that all frameworks are put through, and a model scripted to make it."""

import json

from dragoman import AIMessage, Conversation, HumanMessage, SystemMessage, ToolCall, ToolMessage

from .server import event_stream

SYSTEM = "You keep the stock of a warehouse."
QUESTION = "How many bolts and how many 歯車 are left?"
STOCK = {"bolt": "412 in bin A", "歯車": "7 in bin C"}
CALLS = [("count_stock", {"item": item}) for item in STOCK]
ANSWER = "Bolts: 412. 歯車: 7."

RUN = Conversation(
    [
        SystemMessage(SYSTEM),
        HumanMessage(QUESTION),
        AIMessage(
            [ToolCall(name, id=f"call_{n}", arguments=args) for n, (name, args) in enumerate(CALLS)]
        ),
        *(
            ToolMessage(text, name="count_stock", tool_call_id=f"call_{n}")
            for n, text in enumerate(STOCK.values())
        ),
        AIMessage(ANSWER),
    ]
)


def count_stock(item: str) -> str:
    """Count an item in stock.

    Args:
        item: The item's name.
    """
    return STOCK.get(item, "none")


def calls_of(conversation):
    return [
        (call.name, call.arguments)
        for message in conversation.messages
        if message.role == "assistant"
        for call in message.tool_calls
    ]


def texts_of(conversation, role):
    return [m.text for m in conversation.messages if m.role == role and m.text]


def chat_model(calls=CALLS):
    """An `answer` for `serve`: Chat Completions that makes `calls`, and then gives the answer."""

    def answer(path, body):
        done = any(message["role"] == "tool" for message in body["messages"])
        message = {"role": "assistant", "content": ANSWER if done else None}
        if not done:
            message["tool_calls"] = [
                {
                    "id": f"call_{n}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(args, ensure_ascii=False)},
                }
                for n, (name, args) in enumerate(calls)
            ]
        head = {"id": f"chatcmpl-{len(body['messages'])}", "created": 1, "model": "gpt-4o"}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        end = {"index": 0, "finish_reason": "stop" if done else "tool_calls"}
        if not body.get("stream"):
            choices = [{**end, "message": message}]
            return {**head, "object": "chat.completion", "choices": choices, "usage": usage}
        for index, call in enumerate(message.get("tool_calls", [])):
            call["index"] = index
        head["object"] = "chat.completion.chunk"
        return event_stream(
            [
                {**head, "choices": [{"index": 0, "delta": message}]},
                {**head, "choices": [{**end, "delta": {}}]},
                {**head, "choices": [], "usage": usage},
            ]
        )

    return answer
