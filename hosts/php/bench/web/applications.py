"""Sets up MediaWiki, WordPress and a Symfony application, each from Debian's packages."""

from __future__ import annotations

import contextlib
import getpass
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmark.measure import Failure

from .pool import START_SECONDS, Page

HERE = Path(__file__).resolve().parent
EXTENSIONS = ("ctype", "dom", "fileinfo", "iconv", "intl", "mbstring", "mysqlnd", "mysqli", "pdo",
              "pdo_sqlite", "simplexml", "tokenizer", "xml", "xmlreader")
# By name: the address, and a text that shows that the page is whole.
WIKI_PAGES = {
    "article": ("/index.php?title=Article", '<ol class="references">'),
    "front page": ("/index.php?title=Main_Page", "MediaWiki has been installed"),
    "absent page": ("/index.php?title=Absent", "There is currently no text"),
    "history": ("/index.php?title=Article&action=history", "mw-history"),
    "editor": ("/index.php?title=Article&action=edit", "wpTextbox1"),
    "information": ("/index.php?title=Article&action=info", "mw-pageinfo"),
    "difference": ("/index.php?diff=3&oldid=2", "diff-addedline"),
    "all pages": ("/index.php?title=Special:AllPages", "mw-allpages-chunk"),
    "special pages": ("/index.php?title=Special:SpecialPages", "mw-specialpagesgroup"),
    "log": ("/index.php?title=Special:Log", "mw-logevent-loglines"),
    "search": ("/index.php?title=Special:Search&search=kalo&fulltext=1", "searchresults"),
    "parse API": ("/api.php?action=parse&page=Article&format=json", '"externallinks"'),
    "query API": ("/api.php?action=query&list=allpages&meta=siteinfo&siprop=namespaces&format=json",
                  '"allpages"'),
}
WIKI_VARYING = (r'"wgRequestId":"[^"]*"|"wgBackendResponseTime":\d+'
                r'|value="\d{14}" name="wpStarttime"')


def run(*argv: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(argv, cwd=cwd, env={**os.environ, **(env or {})}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        raise Failure(f"{argv[0]} failed: {done.stdout[-1000:]}")
    return done.stdout


def php_options(php: str) -> list[str]:
    """Loads those of the extensions that are installed and not built in."""
    folder = Path(run(php, "-n", "-r", "echo ini_get('extension_dir');"))
    return ["-n", "-dallow_url_fopen=0",
            *(f"-dextension={name}" for name in EXTENSIONS if (folder / f"{name}.so").exists())]


def unpack(folder: Path, *packages: str) -> None:
    """Installing them would bring a web server. Their links must then stay within the folder."""
    with tempfile.TemporaryDirectory() as downloads:
        run("apt-get", "download", *packages, cwd=Path(downloads))
        for package in Path(downloads).iterdir():
            run("dpkg", "-x", package, folder)
    for link in [path for path in folder.rglob("*") if path.is_symlink()]:
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(folder / target.relative_to("/"))


@contextlib.contextmanager
def once(folder: Path) -> Iterator[bool]:
    """Gives whether the folder, which is then empty, has yet to be filled."""
    ready = folder / "ready"
    if not ready.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    yield not ready.exists()
    ready.touch()


def mediawiki(folder: Path, php: Sequence[str]) -> list[Page]:
    """On SQLite, and without its parser cache."""
    root = folder / "usr/share/mediawiki"
    settings = {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
    with once(folder) as is_new:
        if is_new:
            unpack(folder, "mediawiki", "mediawiki-classes")
            for part in ("db", "cache", "text"):
                (folder / part).mkdir()
            tools = root / "maintenance"
            run(*php, tools / "install.php", "--dbtype", "sqlite", "--dbpath", folder / "db",
                "--dbname", "wiki", "--confpath", folder, "--server", "http://localhost",
                "--scriptpath", "", "--pass", "only-for-this-test", "Test", "Admin")
            with (folder / "LocalSettings.php").open("a") as local:
                local.write((HERE / "mediawiki/settings.php").read_text().removeprefix("<?php"))
            run(*php, HERE / "mediawiki/write_pages.php", folder / "text")
            texts = sorted((folder / "text").iterdir())
            run(*php, tools / "importTextFiles.php", *texts, env=settings)
            run(*php, tools / "runJobs.php", env=settings)
    return [Page(f"MediaWiki {name}", root, address, mark, WIKI_VARYING, settings)
            for name, (address, mark) in WIKI_PAGES.items()]


@contextlib.contextmanager
def database(folder: Path) -> Iterator[str]:
    """Runs MariaDB on the folder, and gives its socket."""
    common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}",
              "--innodb-log-file-size=8M"]
    if not folder.exists():
        run("mariadb-install-db", *common, "--auth-root-authentication-method=normal",
            "--skip-test-db", "--skip-name-resolve")
    with tempfile.TemporaryDirectory() as name:
        socket = Path(name, "socket")
        argv = ["/usr/sbin/mariadbd", *common, f"--socket={socket}", "--skip-networking",
                f"--pid-file={name}/pid", f"--log-error={name}/log",
                "--innodb-flush-log-at-trx-commit=0"]
        with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as server:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not socket.exists():
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise Failure(f"MariaDB does not start: {Path(name, 'log').read_text()}")
                    time.sleep(0.05)
                yield str(socket)
            finally:
                server.terminate()


@contextlib.contextmanager
def wordpress(folder: Path, php: Sequence[str]) -> Iterator[list[Page]]:
    root = folder / "usr/share/wordpress"
    with contextlib.ExitStack() as running:
        with once(folder) as is_new:
            variables = {"DATABASE_SOCKET": running.enter_context(database(folder / "db"))}
            if is_new:
                unpack(folder, "wordpress", "wordpress-theme-twentytwentythree")
                (root / "wp-config.php").unlink()
                shutil.copy(HERE / "wordpress/wp-config.php", root)
                run(*php, HERE / "wordpress/install.php", cwd=root, env=variables)
        varying = r"(wp-elements|modal)-[0-9a-f]+"
        yield [Page("WordPress post", root, "/?p=120", "Entry 20", varying, variables),
               Page("WordPress front page", root, "/", "Entry 20", varying, variables)]


def symfony(folder: Path) -> list[Page]:
    """The application is written here, and the framework is installed."""
    with once(folder) as is_new:
        if is_new:
            shutil.copytree(HERE / "symfony", folder, dirs_exist_ok=True)
    return [Page("Symfony catalogue", folder, "/catalogue/2", "Page 2 of"),
            Page("Symfony form", folder, "/order?order[name]=K&order[email]=k&order[count]=0",
                 "not a valid email"),
            Page("Symfony API", folder, "/api/products", '"reviews"')]
