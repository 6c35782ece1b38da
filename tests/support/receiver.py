"""A SIEM or webhook on loopback."""

import json
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

from tests.support.loopback import LoopbackServer


class Receiver(LoopbackServer):
    """`answer` maps a request to (status, body, headers). `taken` has those that got a 200."""

    def __init__(self):
        super().__init__(_Handler)
        self.answer = lambda request: (200, '{"text": "Success", "code": 0}', {})
        self.taken = []

    def records(self):
        """Of a webhook."""
        return [record for request in self.taken for record in json.loads(request.body)["records"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body)
        status, text, headers = self.server.answer(request)
        if status == 200:
            self.server.taken.append(request)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
