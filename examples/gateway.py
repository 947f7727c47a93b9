"""Serves OpenAI's Chat Completions on loopback, from Claude or Gemini.

    API_KEY=... python examples/gateway.py anthropic

Then give any OpenAI client base_url="http://127.0.0.1:8000/v1", and the provider's model name.
This is an example: it has no authentication, and spends your key for every local caller.
"""

import argparse
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

import dragoman

HOSTS = {
    "anthropic": "https://api.anthropic.com",
    "gemini": "https://generativelanguage.googleapis.com",
}


def upstream(provider: str, host: str, asked: dict) -> tuple[dragoman.Conversion, Request]:
    """The caller's request in the provider's format, and the HTTP request that sends it."""
    key, model, streams = os.environ.get("API_KEY", ""), asked["model"], bool(asked.get("stream"))
    settings = {"model": model} if provider == "anthropic" else {}
    sent = dragoman.convert(asked, provider, source="openai-chat", settings=settings, repair=True)
    if provider == "anthropic":
        path, body = "/v1/messages", sent.data | {"stream": streams}
        headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
    else:
        method = "streamGenerateContent?alt=sse" if streams else "generateContent"
        path, body = f"/v1beta/models/{quote(model, safe='')}:{method}", sent.data
        headers = {"x-goog-api-key": key}
    headers["content-type"] = "application/json"
    return sent, Request(host + path, json.dumps(body).encode(), headers)


def gateway(provider: str, host: str, port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            try:
                if self.headers.get_content_type() != "application/json" or self.headers["origin"]:
                    raise ValueError("expected JSON from a program, and none from a web page")
                asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
                sent, request = upstream(provider, host, asked)
                print(*sent.notices, sep="\n", file=sys.stderr)
                reply = urlopen(request, timeout=600)
            except HTTPError as error:
                return self.refuse(error.code, error.read().decode(errors="replace"))
            except OSError as error:
                return self.refuse(502, f"{provider} can't be reached: {error}")
            except (dragoman.DragomanError, KeyError, TypeError, ValueError) as error:
                return self.refuse(400, f"{type(error).__name__}: {error}")
            back = {"to": "openai-chat", "source": provider, "reply_to": sent}
            if not asked.get("stream"):
                return self.answer(200, dragoman.convert(reply, shape="response", **back).data)
            self.start(200, "text/event-stream")
            with dragoman.convert_stream(reply, sse=True, **back) as frames:
                for frame in frames:
                    self.wfile.write(frame.encode())

        def start(self, status: int, content_type: str) -> None:
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.end_headers()

        def answer(self, status: int, data: dict) -> None:
            self.start(status, "application/json")
            self.wfile.write(json.dumps(data).encode())

        def refuse(self, status: int, message: str) -> None:
            self.answer(status, {"error": {"message": message}})

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provider", choices=HOSTS)
    parser.add_argument("--port", type=int, default=8000)
    given = parser.parse_args()
    gateway(given.provider, HOSTS[given.provider], given.port).serve_forever()
