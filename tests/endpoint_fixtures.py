"""A scriptable OpenAI-compatible server on the loopback interface."""

import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from stancemap.config.allowed_endpoints import allow_endpoint
from stancemap.scoring.backends import openai_api

API_KEY = "synthetic-key"


class ApiHandler(BaseHTTPRequestHandler):
    """Sends `server.script`'s (status, body) pairs, then those of `server.respond(request)`."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"], request))
        status, body = server.script.pop(0) if server.script else server.respond(request)
        if status is None:  # close the connection without a response
            return
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_api(monkeypatch, respond):
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(openai_api, "INITIAL_BACKOFF_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), ApiHandler) as server:
        server.requests, server.script, server.respond = [], [], respond
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        allow_endpoint(server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def create_completion(content, tokens=None):
    """Return a chat completion. Each of `tokens` is a string or (string, {token: probability})."""
    entries = []
    for token in tokens or ():
        text, alternatives = (token, {}) if isinstance(token, str) else token
        top = [{"token": t, "logprob": math.log(p)} for t, p in alternatives.items()]
        entries.append({"token": text, "top_logprobs": top})
    logprobs = {"content": entries} if tokens else None
    return {"choices": [{"message": {"content": content}, "logprobs": logprobs}]}
