"""Just enough of a FastCGI client for GET requests to a pool on a Unix socket."""

from __future__ import annotations

import socket
import struct
from collections.abc import Mapping
from pathlib import Path

BEGIN_REQUEST, END_REQUEST, PARAMETERS, STDIN, STDOUT = 1, 3, 4, 5, 6
HEADER = struct.Struct(">BBHHBx")
LONG_LENGTH = 1 << 31
TIMEOUT_SECONDS = 120


def record(kind: int, body: bytes = b"") -> bytes:
    return HEADER.pack(1, kind, 1, len(body), 0) + body


def get(address: Path, parameters: Mapping[str, str]) -> bytes | None:
    """Returns the body of the response, or None if the worker died before it was whole."""
    pairs = [(name.encode(), value.encode()) for name, value in parameters.items()]
    packed = b"".join(struct.pack(">II", len(name) | LONG_LENGTH, len(value) | LONG_LENGTH)
                      + name + value for name, value in pairs)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(TIMEOUT_SECONDS)
        connection.connect(str(address))
        try:
            connection.sendall(record(BEGIN_REQUEST, struct.pack(">H6x", 1))
                               + record(PARAMETERS, packed) + record(PARAMETERS) + record(STDIN))
            with connection.makefile("rb") as stream:
                output = bytearray()
                while len(header := stream.read(HEADER.size)) == HEADER.size:
                    _, kind, _, length, padding = HEADER.unpack(header)
                    body = stream.read(length + padding)[:length]
                    if kind == END_REQUEST:
                        return bytes(output.partition(b"\r\n\r\n")[2])
                    if kind == STDOUT:
                        output += body
        except ConnectionError:
            pass
    return None
