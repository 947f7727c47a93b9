"""A scripted model behind HTTP, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def serve(answer):
    """Yields an object with the server's `url` and the JSON `bodies` that arrived.

    `answer(path, body)` returns JSON data, or `(content_type, bytes)`.
    """
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reply = answer(self.path, bodies[-1])
            if not isinstance(reply, tuple):
                reply = "application/json", json.dumps(reply).encode()
            self.send_response(200)
            self.send_header("Content-Type", reply[0])
            self.send_header("Content-Length", str(len(reply[1])))
            self.end_headers()
            self.wfile.write(reply[1])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", bodies=bodies)
        finally:
            server.shutdown()


def event_stream(events):
    """A reply of server-sent events."""
    text = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
    return "text/event-stream", text.encode()
