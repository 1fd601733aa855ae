"""A keep-alive HTTP client that threads may share."""

import http.client
import json
import select
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from functools import cached_property
from typing import Any, Callable, Container, Mapping, Optional, Sequence, Union
from urllib.parse import quote, urlencode, urlsplit

from .waiting import DEADLINE_SECONDS, wait_until

Expected = Union[int, Container[int], None]

SUCCESS = range(200, 300)


def segment(text: object) -> str:
    """Text as one percent-encoded segment of a path."""
    return quote(str(text), safe="")


def _refuse_constant(name: str) -> None:
    raise AssertionError(f"the reply holds {name}, which is not JSON")


def _plain(value: Any) -> Any:
    """Lets NumPy arrays and scalars stand in a request."""
    return value.tolist()


@dataclass
class Reply:
    method: str
    target: str
    status: int
    headers: Message
    body: bytes

    @cached_property
    def json(self) -> Any:
        return json.loads(self.text, parse_constant=_refuse_constant)

    @property
    def text(self) -> str:
        return self.body.decode()

    def __getitem__(self, field: str) -> Any:
        return self.json[field]

    def __repr__(self) -> str:
        return f"<{self.method} {self.target[:200]}: {self.status} {self.body[:1000]!r}>"


Check = Callable[[Reply], None]


class Client:
    """`url` may be a function, so that the client follows a daemon that restarts on a new port.

    `check` sees every reply. No request is ever sent twice.
    """

    def __init__(
        self,
        url: Union[str, Callable[[], str]],
        key: Optional[str] = None,
        check: Optional[Check] = None,
        tls: Optional[ssl.SSLContext] = None,
        timeout: float = DEADLINE_SECONDS,
    ) -> None:
        self._url = url
        self._key = key
        self._check = check
        self._tls = tls
        self._timeout = timeout
        self._connections: dict[tuple[int, str], http.client.HTTPConnection] = {}

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Optional[Mapping[str, Any]] = None,
        headers: Optional[Mapping[str, str]] = None,
        content_type: str = "application/json",
        expect: Expected = SUCCESS,
    ) -> Reply:
        """Sends bytes as they are, and any other body as JSON.

        `expect` is a status, several, or None for any.
        """
        if query:
            words = {k: json.dumps(v) if isinstance(v, bool) else v for k, v in query.items()}
            path += "?" + urlencode(words, doseq=True, quote_via=quote)
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body, default=_plain).encode()
        sent = {} if body is None else {"Content-Type": content_type}
        if self._key is not None:
            sent["Authorization"] = f"Bearer {self._key}"
        reply = self._exchange(method, path, body, {**sent, **(headers or {})})
        allowed = (expect,) if isinstance(expect, int) else expect
        if allowed is not None and reply.status not in allowed:
            raise AssertionError(f"expected {expect}, got {reply!r}")
        if self._check:
            self._check(reply)
        return reply

    def get(self, path: str, **options: Any) -> Reply:
        return self.request("GET", path, **options)

    def delete(self, path: str, **options: Any) -> Reply:
        return self.request("DELETE", path, **options)

    def post(self, path: str, body: Any = None, **options: Any) -> Reply:
        return self.request("POST", path, body, **options)

    def put(self, path: str, body: Any = None, **options: Any) -> Reply:
        return self.request("PUT", path, body, **options)

    def patch(self, path: str, body: Any = None, **options: Any) -> Reply:
        return self.request("PATCH", path, body, **options)

    def collection(self, name: str = "test") -> "Collection":
        return Collection(self, name)

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def _connection(self) -> http.client.HTTPConnection:
        url = self._url if isinstance(self._url, str) else self._url()
        slot = (threading.get_ident(), url)
        connection = self._connections.get(slot)
        if connection is None:
            parts = urlsplit(url)
            connection = self._connections[slot] = (
                http.client.HTTPSConnection(parts.netloc, timeout=self._timeout, context=self._tls)
                if parts.scheme == "https"
                else http.client.HTTPConnection(parts.netloc, timeout=self._timeout)
            )
        elif connection.sock is not None:
            # An idle connection is readable only once the other side has closed it.
            watcher = select.poll()
            watcher.register(connection.sock, select.POLLIN)
            if watcher.poll(0):
                connection.close()
        return connection

    def _exchange(
        self, method: str, target: str, body: Optional[bytes], headers: Mapping[str, str]
    ) -> Reply:
        connection = self._connection()
        try:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return Reply(method, target, response.status, response.headers, response.read())
        except BaseException:
            connection.close()
            raise


class Collection(Client):
    """The same client, with paths relative to /v1/collections/NAME, and the common steps."""

    def __init__(self, client: Client, name: str) -> None:
        self.client = client
        self.name = name
        self.path = f"/v1/collections/{name}"

    def request(self, method: str, path: str, body: Any = None, **options: Any) -> Reply:
        return self.client.request(method, self.path + path, body, **options)

    def close(self) -> None:
        self.client.close()

    def enrol(
        self, samples: Sequence[Mapping[str, Any]], wait: bool = False, **options: Any
    ) -> Reply:
        query = {"wait": True} if wait else None
        return self.post("/samples", {"samples": samples}, query=query, **options)

    def train(self, **fields: Any) -> Reply:
        """Returns the job once it has succeeded."""
        return self.post("/train", fields, query={"wait": True})

    def identify(self, vector: Any, expect: Expected = SUCCESS, **fields: Any) -> Reply:
        return self.post("/identify", {"vector": vector, **fields}, expect=expect)

    def wait_for_job(self, job: object) -> Any:
        """Returns the job once it has ended, in whichever way."""

        def ended() -> Any:
            state = self.get(f"/jobs/{job}").json
            return state if state["state"] not in ("queued", "running") else None

        return wait_until(ended, f"job {job} to end")

    def list_all(self, things: str, **query: Any) -> list[Any]:
        """Every page of "samples", "subjects", "models" or "jobs"."""
        items: list[Any] = []
        while True:
            page = self.get(f"/{things}", query=query).json
            items += page[things]
            if page["next"] is None:
                return items
            query["cursor"] = page["next"]
