"""Requests byte by byte, for what an HTTP client would not send."""

import http.client
import socket
from typing import Optional
from urllib.parse import urlsplit

from harness import Daemon, Reply
from harness.waiting import DEADLINE_SECONDS


def connect(daemon: Daemon) -> socket.socket:
    address = urlsplit(daemon.url)
    return socket.create_connection((address.hostname, address.port or 0), DEADLINE_SECONDS)


def head(line: str, *headers: str, length: Optional[int] = None) -> bytes:
    """`line` is "METHOD target"."""
    sized = [] if length is None else [f"Content-Length: {length}"]
    lines = [f"{line} HTTP/1.1", "Host: localhost", *sized, *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1")


def chunked(body: bytes, size: int) -> bytes:
    pieces = [body[start:start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def read_reply(link: socket.socket) -> Reply:
    with http.client.HTTPResponse(link) as response:
        response.begin()
        return Reply("", "", response.status, response.headers, response.read())


def send(daemon: Daemon, request: bytes) -> Reply:
    with connect(daemon) as link:
        link.sendall(request)
        return read_reply(link)


def read_to_end(link: socket.socket) -> bytes:
    """Returns once the daemon has closed the connection."""
    received = b""
    try:
        while piece := link.recv(1 << 16):
            received += piece
    except ConnectionResetError:
        pass
    return received


def metric(daemon: Daemon, series: str) -> float:
    """The value of a series, named as /metrics writes it; 0 if it is not there yet."""
    lines = daemon.api.get("/metrics").text.splitlines()
    return sum(float(line[len(series):]) for line in lines if line.startswith(series + " "))
