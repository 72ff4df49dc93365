"""Measures each row of the tables, beside opcache alone and PHP's tracing JIT."""

from __future__ import annotations

import contextlib
import math
import os
import random
import statistics
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmark import BUILD, WORK, Command
from benchmark.measure import Failure, environment

from . import applications
from .load import Measurement, endure, measure, request_all
from .pool import Originals, Page, Pool, Server, serving

ENGINES = {
    "opcache": ["-dopcache.jit=disable"],
    "Graft": ["-dopcache.jit=disable", f"-dextension={BUILD}/hosts/php/.libs/graft.so"],
    "tracing JIT": ["-dopcache.jit=tracing", "-dopcache.jit_buffer_size=64M"],
}
FIRST_REQUESTS = 300
# Each is a number of seconds, within bounds on the number of requests.
WARMING = (8, 200, 2000)
WARM = (3, 50, 1000)
SHORT_LIVES, WORKERS, LIFETIME = 600, 4, 50
ORDEAL_REQUESTS, ORDEAL_PERIODS = 20000, (100, 500, 4000)
# In the ordeal, each of Symfony's quick pages comes this many times as often as any other.
LIGHT_WEIGHT = 80


def server(engine: str, *more: str) -> Server:
    version = applications.run("php", "-n", "-r", "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;")
    argv = [f"/usr/sbin/php-fpm{version}", *applications.php_options("php"),
            "-dzend_extension=opcache", "-dopcache.file_update_protection=0"]
    return Server([*argv, *ENGINES[engine], *more], environment(Command(argv)))


@contextlib.contextmanager
def all_engines(workers: int = 1, lifetime: int = 0) -> Iterator[list[Pool]]:
    with contextlib.ExitStack() as running:
        yield [running.enter_context(serving(server(name), workers, lifetime)) for name in ENGINES]


def speed_ups(results: Sequence[Measurement]) -> list[float]:
    return [results[0].milliseconds() / result.milliseconds() for result in results[1:]]


def pair(ratios: Sequence[float]) -> str:
    return f"{ratios[0]:.2f} ({ratios[1]:.2f})"


def percentiles(results: Sequence[Measurement]) -> str:
    ranked = [sorted(result.latencies) for result in results]
    return " / ".join(f"{1000 * times[math.ceil(0.99 * len(times)) - 1]:.1f}" for times in ranked)


def requests_for(phase: tuple[int, int, int], first: Measurement) -> int:
    seconds, least, most = phase
    return min(max(int(seconds / statistics.median(first.latencies)), least), most)


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def measure_page(page: Page, originals: Originals) -> tuple[str, list[float]]:
    """Returns its row, and the four ratios in that."""
    with all_engines() as pools:
        first = measure(pools, [page] * FIRST_REQUESTS, originals)
        warming = [page] * requests_for(WARMING, first[0])
        for pool in pools[1:]:
            request_all(pool, warming, originals)
        warm = measure(pools, [page] * requests_for(WARM, first[0]), originals)
        memory = " / ".join(f"{pool.private_megabytes():.1f}" for pool in pools)
    text = row(page.name, f"{warm[0].milliseconds():.1f}", pair(speed_ups(first)),
               pair(speed_ups(warm)), FIRST_REQUESTS + len(warming), percentiles(first), memory)
    return text, speed_ups(first) + speed_ups(warm)


def one_worker(pages: Sequence[Page], originals: Originals) -> Iterator[str]:
    """Two applications are measured at a time, but never two pages that share a database."""
    def measure_application(root: Path) -> list[tuple[str, list[float]]]:
        return [measure_page(page, originals) for page in pages if page.root == root]

    yield row("One worker", "opcache, ms", f"First {FIRST_REQUESTS}", "Warm", "Warm after",
              "99th percentile, ms", "Private MB")
    yield "|---" * 7 + "|"
    ratios = []
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 2)) as lanes:
        for rows in lanes.map(measure_application, dict.fromkeys(page.root for page in pages)):
            for text, four in rows:
                ratios.append(four)
                yield text
    means = [statistics.geometric_mean(column) for column in zip(*ratios)]
    yield row("Geometric mean", "", pair(means[:2]), pair(means[2:]), "", "", "")


def short_lives(pages: Sequence[Page], originals: Originals) -> Iterator[str]:
    with all_engines(WORKERS, LIFETIME) as pools:
        results = measure(pools, random.Random(1).choices(pages, k=SHORT_LIVES), originals, WORKERS)
    yield (f"{WORKERS} workers that each live for {LIFETIME} requests, over the first "
           f"{SHORT_LIVES} mixed MediaWiki pages: {pair(speed_ups(results))}; "
           f"99th percentile {percentiles(results)} ms.")


def ordeal(pages: Sequence[Page], originals: Originals) -> Iterator[str]:
    weights = [LIGHT_WEIGHT if page.name.startswith("Symfony") else 1 for page in pages]
    mix = random.Random(1).choices(pages, weights, k=ORDEAL_REQUESTS)
    with serving(server("opcache")) as pool:
        request_all(pool, pages, originals)
    with serving(server("Graft", "-dopcache.revalidate_freq=0"), WORKERS) as pool:
        seen = endure(pool, mix, originals, ORDEAL_PERIODS, WORKERS)

    def peaks(readings: Sequence[float]) -> str:
        fifth = len(readings) // 5
        return ", ".join(f"{max(readings[n * fifth:][:fifth]):.0f}" for n in range(5))

    yield (f"{ORDEAL_REQUESTS} mixed requests, with {seen.kills} workers killed, {seen.deploys} "
           f"deploys and {seen.resets} resets: no wrong page, and {seen.lost} lost with their "
           f"workers. Peak MB in each fifth: {peaks(seen.private)} of a worker's own, and "
           f"{peaks(seen.shared)} in the pool.")


def lines(wanted: Sequence[str]) -> Iterator[str]:
    def is_wanted(name: str) -> bool:
        return not wanted or any(text.lower() in name.lower() for text in wanted)

    php = ["php", *applications.php_options("php")]
    originals = Originals()
    wiki = applications.mediawiki(WORK / "mediawiki", php)
    with applications.wordpress(WORK / "wordpress", php) as blog:
        others = blog + applications.symfony(WORK / "symfony")
        # The applications fill their own caches on disk.
        with serving(server("opcache")) as pool:
            request_all(pool, wiki + others, Originals())
        pages = [page for page in wiki[:2] + others if is_wanted(page.name)]
        if not (pages or is_wanted("short lives") or is_wanted("ordeal")):
            raise Failure("-p names no page, nor 'short lives' or 'ordeal'")
        if pages:
            yield from one_worker(pages, originals)
            yield ""
        if is_wanted("short lives"):
            yield from short_lives(wiki, originals)
            yield ""
        if is_wanted("ordeal"):
            yield from ordeal(wiki + others, originals)
            yield ""
    yield ("Speeds are Graft's over opcache alone, by the workers' CPU time, with the tracing JIT's"
           f" in brackets. Triples are for {' / '.join(ENGINES)}.")


def run(wanted: Sequence[str]) -> tuple[str, bool]:
    """Prints the tables as they grow. Returns them in Markdown, and whether all went well."""
    text = ""
    try:
        for line in lines(wanted):
            print(line, flush=True)
            text += f"{line}\n"
    except Failure as cause:
        print(f"FAILED: {cause}")
        return f"{text}\nFailed: {cause}\n", False
    return text, True
