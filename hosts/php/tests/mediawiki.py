"""Usage: mediawiki.py FOLDER REQUESTS WORKERS PHP EXTENSION FPM OPTION...

Serves a mix of MediaWiki's pages while workers are killed, files are deployed and opcache is reset.
Fails unless each page is as the interpreter alone gives it, and compiled code ran.
"""

from __future__ import annotations

import os
import random
import sys
from pathlib import Path

from hosts.php.bench.web import applications
from hosts.php.bench.web.load import endure, pool_status, request_all
from hosts.php.bench.web.pool import Originals, Server, serving


def main() -> int:
    folder, requests, workers, php, extension, fpm, *options = sys.argv[1:]
    count, needed = int(requests), applications.php_options(php)
    pages = applications.mediawiki(Path(folder), [php, *needed])
    argv = [fpm, *needed, *options, "-dopcache.revalidate_freq=0"]
    originals = Originals()
    with serving(Server(argv, os.environ)) as pool:
        request_all(pool, pages, originals)
    with serving(Server([*argv, f"-dextension={extension}"], os.environ), int(workers)) as pool:
        periods = (max(count // 10, 1), max(count // 4, 1), max(count // 2, 1))
        seen = endure(pool, random.Random(1).choices(pages, k=count), originals, periods,
                      int(workers))
        status = pool_status(pool)
    print(f"{seen.kills} kills, {seen.deploys} deploys, {seen.resets} resets: {status}")
    return 0 if status["entries"] and status["shared"] and seen.kills else 1


if __name__ == "__main__":
    sys.exit(main())
