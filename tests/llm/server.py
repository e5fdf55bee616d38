"""A stand-in for an OpenAI-compatible server, on 127.0.0.1."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4


class Response(NamedTuple):
    """A raw HTTP response, where a responder does not want a normal completion."""

    status: int
    body: object
    headers: dict = {}  # noqa: RUF012


def make_completion(content, finish_reason="stop", prompt_tokens=100, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10}
    return Response(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


def make_judgment(span, quote, verdict, suggestion="", reason="見出しと本文の記述を比べて判定しました。"):
    return {"span": span, "quote": quote, "reason": reason, "verdict": verdict, "suggestion": suggestion}


def approve_headline(data):
    """A responder that calls every headline correct."""
    return {"judgments": [make_judgment(data["headline"], data["body"][:20], "supported")]}


class StandInServer(ThreadingHTTPServer):
    """`respond` maps a request's user message, decoded, to the answer as JSON values or to a `Response`."""

    request_queue_size = 128

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []
        self.authorizations = []
        self.in_flight = self.max_in_flight = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.options = {"llm": self.url, "llm_model": f"stand-in-{uuid4()}"}
        self.arguments = ["--llm", self.url, "--llm-model", self.options["llm_model"]]

    @property
    def prompts(self):
        return [json.loads(request["messages"][-1]["content"]) for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.authorizations.append(self.headers["Authorization"])
            server.in_flight += 1
            server.max_in_flight = max(server.max_in_flight, server.in_flight)
        response = server.respond(json.loads(request["messages"][-1]["content"]))
        with server.lock:
            server.in_flight -= 1
        if not isinstance(response, Response):
            response = make_completion(json.dumps(response, ensure_ascii=False))
        body = json.dumps(response.body).encode()
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in (
                {"Content-Type": "application/json", "Content-Length": len(body)} | response.headers
            ).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def run_server(respond=approve_headline):
    with StandInServer(respond) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
