"""The ways in which a pool is loaded. Every page is compared with its original."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import random
import signal
import tempfile
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.measure import Failure

from .pool import Originals, Page, Pool

HERE = Path(__file__).resolve().parent
STATUS = Page("status", HERE, "/control.php", "{")
RESET = Page("reset", HERE, "/control.php?reset=1", "{")
# Pools take turns of this many requests, so that a change in the machine's speed touches all alike.
TURN = 10
FILES_PER_DEPLOY = 40
MEMORY_READINGS = 40
# Its answer follows from RELEASE, by way of code that is hot enough to be compiled and inlined.
RELEASED_CODE = """<?php
final class Release { static function step(int $n): int { return $n + RELEASE; } }
for ($i = $sum = 0; $i < 3000; $i++) $sum = Release::step($sum);
echo 'release ', $sum / 3000;
"""


@dataclass
class Measurement:
    cpu_seconds: float = 0
    latencies: list[float] = field(default_factory=list)

    def milliseconds(self) -> float:
        return 1000 * self.cpu_seconds / len(self.latencies)


def pool_status(pool: Pool) -> dict[str, int]:
    return dict(json.loads(pool.get(STATUS) or b"{}").get("pool", {}))


def request_all(pool: Pool, pages: Iterable[Page], originals: Originals,
                at_once: int = 1) -> list[float]:
    """Returns the time that each took."""
    def request(page: Page) -> float:
        began = time.monotonic()
        text = pool.get(page)
        elapsed = time.monotonic() - began
        originals.check(page, text)
        return elapsed

    with ThreadPoolExecutor(at_once) as clients:
        return list(clients.map(request, pages))


def measure(pools: Sequence[Pool], pages: Sequence[Page], originals: Originals,
            at_once: int = 1) -> list[Measurement]:
    results = [Measurement(-pool.cpu_seconds()) for pool in pools]
    turn = TURN * at_once
    for first in range(0, len(pages), turn):
        for pool, result in zip(pools, results):
            result.latencies += request_all(pool, pages[first:first + turn], originals, at_once)
    for pool, result in zip(pools, results):
        result.cpu_seconds += pool.cpu_seconds()
    return results


@dataclass
class Ordeal:
    """What a pool went through, and its memory in megabytes as that went on."""

    kills: int = 0
    deploys: int = 0
    resets: int = 0
    lost: int = 0
    private: list[float] = field(default_factory=list)
    shared: list[float] = field(default_factory=list)


def release(folder: Path, number: int) -> None:
    """Each is a second younger than the last, so that opcache tells them apart."""
    draft = folder / "draft"
    draft.write_text(RELEASED_CODE.replace("RELEASE", str(number)))
    os.utime(draft, (number, number))
    draft.replace(folder / "index.php")


def endure(pool: Pool, pages: Sequence[Page], originals: Originals, periods: tuple[int, int, int],
           at_once: int) -> Ordeal:
    """Kills a worker, deploys, and resets opcache, each once in its period of requests.

    A deploy renews some of the applications' files and changes one. The pool must check timestamps
    in each request.
    """
    ordeal = Ordeal()
    chance = random.Random(1)
    files = sorted(path for root in {page.root for page in pages} for path in root.rglob("*.php")
                   if not path.is_symlink())

    def kill() -> None:
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(chance.choice(pool.workers()), signal.SIGKILL)
            ordeal.kills += 1

    def deploy(folder: Path) -> None:
        for path in chance.sample(files, min(FILES_PER_DEPLOY, len(files))):
            path.touch()
        ordeal.deploys += 1
        release(folder, ordeal.deploys)
        expected = f"release {ordeal.deploys}".encode()
        for _ in range(2 * at_once):
            if (text := pool.get(Page("release", folder, "/", ""))) not in (expected, None):
                raise Failure(f"{text!r} is served in place of {expected!r}")

    def request(page: Page) -> bool:
        text = pool.get(page)
        if text is not None:
            originals.check(page, text)
        return text is None

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(at_once) as clients:
        for done, is_lost in zip(itertools.count(1), clients.map(request, pages)):
            ordeal.lost += is_lost
            kills, deploys, resets = (done % period == 0 for period in periods)
            if kills:
                kill()
            if deploys:
                deploy(Path(name))
            if resets and done < len(pages):
                ordeal.resets += pool.get(RESET) is not None
            if done % max(len(pages) // MEMORY_READINGS, 1) == 0:
                ordeal.private.append(pool.private_megabytes())
                ordeal.shared.append(pool_status(pool).get("used_bytes", 0) / 2**20)
    if ordeal.lost > ordeal.kills:
        raise Failure(f"{ordeal.lost} requests were lost, for {ordeal.kills} workers killed")
    return ordeal
