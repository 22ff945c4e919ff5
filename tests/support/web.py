"""Plain HTTP to a daemon of a test's cluster. No redirect is followed."""

import http.client
import json
from contextlib import closing
from dataclasses import dataclass
from typing import Any


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def fetch(port: int, method: str, path: str, body: Any = None, **headers: str) -> Answer:
    """A dict is sent as JSON, and a str as XML. `_` in the name of a header stands for `-`."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    if isinstance(body, dict | str):
        is_xml = isinstance(body, str)
        named.setdefault("Content-Type", "application/xml" if is_xml else "application/json")
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as web:
        web.request(method, path, body, named)
        reply = web.getresponse()
        return Answer(reply.status, reply.headers, reply.read())
