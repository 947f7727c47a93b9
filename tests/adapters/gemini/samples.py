"""Documents of the Gemini API, and helpers that make more."""

import base64
import re

PNG = b"\x89PNG\r\n\x1a\n\xfb\xff\xfe\xfb\xef\xbe"
PNG_TEXT = base64.b64encode(PNG).decode()
SIGNED = base64.b64encode(b"\xfb\xff signed by the model").decode()


def user(*parts):
    return {"role": "user", "parts": [{"text": p} if type(p) is str else p for p in parts]}


def model(*parts):
    return {**user(*parts), "role": "model"}


def call(name="count", **args):
    return {"functionCall": {"name": name, "args": args}}


def result(name="count", **response):
    return {"functionResponse": {"name": name, "response": response}}


def chunk(*parts, **candidate):
    return {"candidates": [{"content": model(*parts), **candidate}], "responseId": "r1"}


def in_snake_case(value):
    if type(value) is list:
        return [in_snake_case(item) for item in value]
    if type(value) is not dict:
        return value
    return {
        re.sub("[A-Z]", lambda match: "_" + match[0].lower(), key): (
            item if key in ("args", "response", "parameters") else in_snake_case(item)
        )
        for key, item in value.items()
    }


REQUEST = {
    "systemInstruction": {"role": "user", "parts": [{"text": "You keep the stock."}]},
    "contents": [
        user(
            "What is in these bins?",
            {"inlineData": {"mimeType": "image/png", "data": PNG_TEXT}},
            {
                "fileData": {"mimeType": "video/mp4", "fileUri": "gs://stock/aisle.mp4"},
                "videoMetadata": {"fps": 0.5},
            },
        ),
        model(
            {"text": "Two bins to count.", "thought": True},
            {
                "functionCall": {"name": "count", "args": {"binNumber": 1}, "id": "a"},
                "thoughtSignature": SIGNED,
            },
            {"functionCall": {"name": "photograph", "args": {"binNumber": 2}, "id": "b"}},
        ),
        user(
            {"functionResponse": {"name": "count", "response": {"error": "Jammed"}, "id": "a"}},
            {
                "functionResponse": {
                    "name": "photograph",
                    "response": {"takenAt": "noon", "shelves": [1, 2]},
                    "id": "b",
                    "parts": [{"inlineData": {"mimeType": "image/png", "data": PNG_TEXT}}],
                }
            },
        ),
        model(
            {"executableCode": {"language": "PYTHON", "code": "print(6 * 7)"}},
            {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "42\n"}},
            {"toolCall": {"toolType": "GOOGLE_SEARCH_WEB", "args": {"q": "bolts"}, "id": "s"}},
            {"toolResponse": {"toolType": "GOOGLE_SEARCH_WEB", "response": {"n": 3}, "id": "s"}},
            {"text": "About 42 bolts.", "thoughtSignature": SIGNED},
        ),
        user("Thanks."),
    ],
    "tools": [
        {"googleSearch": {}},
        {
            "functionDeclarations": [
                {
                    "name": "count",
                    "description": "Count a bin.",
                    "parameters": {
                        "type": "OBJECT",
                        "properties": {"binNumber": {"type": "INTEGER", "nullable": True}},
                    },
                },
                {"name": "photograph", "parametersJsonSchema": {"type": "object"}},
            ]
        },
    ],
    "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
    "generationConfig": {"temperature": 0.5, "maxOutputTokens": 99},
}

MIXED = {
    "system_instruction": {"parts": {"text": "Be brief."}},
    "contents": [
        {"parts": [{"text": "Count."}, {"inlineData": {"mime_type": "image/png", "data": "_-8="}}]},
        model({"function_call": {"name": "count"}, "thoughtSignature": SIGNED}),
        model(call("weigh", bin=1)),
        user(
            {"function_response": {"name": "count", "response": {"result": 7}}},
            result("weigh"),
            "Go on.",
        ),
        model({"thought_signature": SIGNED}, {"hologram": {"beam": 3}}, "Seven."),
    ],
    "tools": {"function_declarations": [{"name": "count"}]},
}

OLD_SDK = {
    "contents": [
        {"role": "user", "parts": ["Count bin 1."]},
        model(call(bin=1)),
        {"role": "function", "parts": [result(output="7")]},
        {"role": "model", "parts": "Seven."},
    ]
}

RESPONSE = {
    "candidates": [
        {
            "content": model({"text": "Look it up.", "thought": True}, "東京 is big. It rains."),
            "finishReason": "STOP",
            "groundingMetadata": {
                "webSearchQueries": ["weather"],
                "groundingChunks": [
                    {"web": {"uri": "https://example.com/rain", "title": "Rain"}},
                    {"retrievedContext": {"title": "Notes", "text": "Bring a coat."}},
                ],
                "groundingSupports": [
                    {
                        "segment": {"startIndex": 15, "endIndex": 24, "text": "It rains."},
                        "groundingChunkIndices": [0],
                    }
                ],
            },
        },
        {"content": model("No idea."), "finishReason": "STOP", "index": 1},
    ],
    "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "thoughtsTokenCount": 20},
    "modelVersion": "gemini-3-flash",
    "responseId": "r1",
}

STREAM = [
    chunk({"text": "Count ", "thought": True}),
    chunk({"text": "it.", "thought": True}, "I will "),
    chunk("count 歯車."),
    chunk({**call(item="歯車"), "thoughtSignature": SIGNED}),
    {
        **chunk("", finishReason="STOP"),
        "usageMetadata": {"promptTokenCount": 3, "candidatesTokenCount": 4},
    },
]


def piece(path, **value):
    arguments = [{"jsonPath": path, **value}]
    return chunk({"functionCall": {"partialArgs": arguments, "willContinue": True}})


STREAMED_CALL = [
    chunk({"functionCall": {"name": "order", "willContinue": True}, "thoughtSignature": SIGNED}),
    piece("$.lines[0].item", stringValue="bo", willContinue=True),
    piece("$.lines[0].item", stringValue="lt"),
    piece("$.lines[0].count", numberValue=3),
    piece("$.lines[1]['a.b']", boolValue=False),
    piece("$.note", nullValue="NULL_VALUE"),
    chunk({"functionCall": {}}, finishReason="STOP"),
]
