"""Starts an FPM pool, asks it for pages and reads what its workers cost."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.measure import Failure

from . import fastcgi

START_SECONDS = 30
SETTLING_SECONDS = 0.05
# In a pool's log. Two of MediaWiki's requests may race to remove one lock file, with any engine.
TROUBLE = r"on signal (?!9 )|with code [1-9]|PHP (Fatal error|Warning):(?! +unlink\(.*\.lock\))"


@dataclass(frozen=True)
class Page:
    name: str
    root: Path
    address: str
    # Shows that the page is whole.
    mark: str
    # Matches what differs between two requests for it.
    varying: str = "(?!)"
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Server:
    """How to start php-fpm, but for its configuration."""

    argv: Sequence[str]
    env: Mapping[str, str]


@dataclass(frozen=True)
class Pool:
    master: int
    folder: Path

    def get(self, page: Page) -> bytes | None:
        """Returns the page without what varies, or None if its worker died."""
        path, _, query = page.address.partition("?")
        script = path if path.endswith(".php") else "/index.php"
        body = fastcgi.get(self.folder / "socket", {
            "REQUEST_METHOD": "GET", "SCRIPT_FILENAME": f"{page.root}{script}",
            "SCRIPT_NAME": script, "QUERY_STRING": query, "REQUEST_URI": page.address,
            "SERVER_PROTOCOL": "HTTP/1.1", "SERVER_NAME": "localhost", "HTTP_HOST": "localhost",
            "SERVER_PORT": "80", "REMOTE_ADDR": "127.0.0.1", **page.variables})
        return body and re.sub(page.varying.encode(), b"", body)

    def workers(self) -> list[int]:
        children = Path(f"/proc/{self.master}/task/{self.master}/children")
        return [int(word) for word in children.read_text().split()]

    def cpu_seconds(self) -> float:
        """Of all its workers, dead ones too, once they have done what they do between requests."""
        before = -1.0
        while (now := self.cpu_seconds_so_far()) != before:
            before = now
            time.sleep(SETTLING_SECONDS)
        return now

    def cpu_seconds_so_far(self) -> float:
        while True:
            workers = self.workers()
            with contextlib.suppress(OSError):
                living = sum(int(Path(f"/proc/{worker}/schedstat").read_text().split()[0])
                             for worker in workers)
                fields = Path(f"/proc/{self.master}/stat").read_text().rpartition(")")[2].split()
                if workers == self.workers():
                    dead = int(fields[13]) + int(fields[14])
                    return living / 1e9 + dead / os.sysconf("SC_CLK_TCK")

    def private_megabytes(self) -> float:
        """The most that any worker has of memory that is no file's and not shared."""
        largest = 0
        for worker in self.workers():
            with contextlib.suppress(OSError):
                found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())
                largest = max(largest, int(found[1]) if found else 0)
        return largest / 1024

    def troubles(self) -> list[str]:
        lines = (self.folder / "log").read_text(errors="replace").splitlines()
        return [line for line in lines if re.search(TROUBLE, line)]


@contextlib.contextmanager
def serving(server: Server, workers: int = 1, lifetime: int = 0) -> Iterator[Pool]:
    """`lifetime` is in requests; with 0 a worker lives on."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "fpm.conf").write_text(
            f"[global]\nerror_log = {folder}/log\ndaemonize = no\nprocess_control_timeout = 10\n"
            f"[pool]\nlisten = {folder}/socket\npm = static\npm.max_children = {workers}\n"
            f"pm.max_requests = {lifetime}\nclear_env = no\ncatch_workers_output = yes\n")
        argv = [*server.argv, f"-dsession.save_path={folder}", "-ddisplay_errors=0", "-dlog_errors=1",
                f"-derror_log={folder}/log", "-R", "-y", f"{folder}/fpm.conf"]
        # FPM leaves its process group, and would outlive a harness that is killed.
        with subprocess.Popen(["setpriv", "--pdeathsig", "QUIT", *argv], env=server.env) as master:
            pool = Pool(master.pid, folder)
            try:
                deadline = time.monotonic() + START_SECONDS
                while master.poll() is None and len(pool.workers()) < workers:
                    if time.monotonic() > deadline:
                        break
                    time.sleep(0.01)
                if master.poll() is not None or len(pool.workers()) < workers:
                    raise Failure(f"{argv[0]} does not start")
                yield pool
                if pool.troubles():
                    raise Failure(f"the pool has logged: {pool.troubles()[0]}")
            finally:
                master.send_signal(signal.SIGQUIT)


class Originals:
    """The pages as they were first seen, with which all later ones are compared."""

    def __init__(self) -> None:
        self.texts: dict[str, bytes] = {}

    def check(self, page: Page, text: bytes | None) -> None:
        if text is None or page.mark.encode() not in text:
            raise Failure(f"{page.name} lacks {page.mark!r}: {(text or b'')[:300]!r}")
        original = self.texts.setdefault(page.name, text)
        if text != original:
            start = max(len(os.path.commonprefix([text, original])) - 60, 0)
            raise Failure(f"{page.name} has {text[start:start + 160]!r}\n"
                          f"    in place of {original[start:start + 160]!r}")
