"""usage: serve.py haproxy|lighttpd [LAUNCHER]

Starts the server on loopback, sends it a fixed load, and prints a digest of its answers."""

from __future__ import annotations

import hashlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONNECTIONS, BATCHES, BATCH_SIZE, PATIENCE = 4, 100, 25, 30

# By server: its options, the signal that ends it in good order, and its configuration.
SERVERS = {
    "haproxy": (["-db", "-f"], signal.SIGUSR1, """
global
    nbthread 4
    maxconn 100
    lua-load-per-thread "{here}/haproxy.lua"
frontend pages
    mode http
    timeout client 30s
    bind 127.0.0.1:{port}
    http-request lua.page
"""),
    "lighttpd": (["-D", "-f"], signal.SIGTERM, """
server.document-root = "{folder}"
server.bind = "127.0.0.1"
server.port = {port}
server.modules = ("mod_magnet")
server.max-keep-alive-requests = 60000
magnet.attract-raw-url-to = ("{here}/lighttpd.lua")
"""),
}


def connect(port: int) -> socket.socket:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port), PATIENCE)
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def fetch_pages(port: int) -> bytes:
    digest = hashlib.sha256()
    with connect(port) as connection, connection.makefile("rb") as answers:
        for batch in range(BATCHES):
            request = f"GET /?text=hello%20world{batch}&count=100&lang=en HTTP/1.1\r\nHost: bench\r\n\r\n"
            connection.sendall(request.encode() * BATCH_SIZE)
            for _ in range(BATCH_SIZE):
                status, size = answers.readline(), 0
                if b" 200" not in status:
                    raise RuntimeError(f"the server answered {status!r}")
                while (line := answers.readline()).strip():
                    if line.lower().startswith(b"content-length:"):
                        size = int(line.split(b":")[1])
                digest.update(answers.read(size))
    return digest.digest()


def main(name: str, *launcher: str) -> None:
    options, stop, configuration = SERVERS[name]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "configuration")
        path.write_text(configuration.format(here=HERE, port=port, folder=folder))
        server = subprocess.Popen([*launcher, f"/usr/sbin/{name}", *options, str(path)],
                                  env={**os.environ, "LUA_PATH": f"{HERE}/?.lua"}, stdout=sys.stderr)
        try:
            with ThreadPoolExecutor(CONNECTIONS) as clients:
                digests = clients.map(fetch_pages, [port] * CONNECTIONS)
            print(hashlib.sha256(b"".join(digests)).hexdigest())
            server.send_signal(stop)
            server.wait(PATIENCE)
        finally:
            server.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
