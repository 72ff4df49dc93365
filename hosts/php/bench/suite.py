"""PHP's benchmarks, with and without opcache, beside PHP's own tracing JIT."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmark import BUILD, GRAFT, STOCK, WORK, Command, Group, Program

HERE = Path(__file__).resolve().parent
DEMOS = {"neural_net", "pricing_rules", "regex_vm"}
# How many rounds make each library run for a second or so.
ROUNDS = {"twig": 1500, "php_parser": 500, "commonmark": 100, "phpseclib": 40}

EXTENSION = [f"-dextension={BUILD}/hosts/php/.libs/graft.so"]
OPCACHE = ["-dzend_extension=opcache", "-dopcache.enable_cli=1", "-dopcache.file_update_protection=0"]
TRACING = ["-dopcache.jit=tracing", "-dopcache.jit_buffer_size=64M"]
NO_JIT = ["-dopcache.jit=disable"]
FOR_LIBRARIES = [f"-dextension={name}" for name in ("ctype", "mbstring", "tokenizer")]


def runners(arguments: Sequence[str | Path]) -> dict[str, Command]:
    options: dict[str, list[str]] = {
        STOCK: [],
        GRAFT: EXTENSION,
        "opcache": OPCACHE + NO_JIT,
        "Graft+opcache": OPCACHE + NO_JIT + EXTENSION,
        "tracing JIT": OPCACHE + TRACING,
    }
    return {name: Command(["php", "-n", *added, *arguments]) for name, added in options.items()}


def programs_in(folder: str) -> list[Program]:
    return [
        Program(path.stem, runners([path]), expected=path.with_suffix(".out"), demo=path.stem in DEMOS)
        for path in sorted((HERE / folder).glob("*.php"))
    ]


def copy_sources(folder: Path, *sources: str) -> None:
    for source in sources:
        shutil.copytree(Path("/usr/share/php", source), folder / Path(source).name, dirs_exist_ok=True)


def prepare_phpcs() -> None:
    parts = ("Files", "Tokenizers", "Reports", "Util")
    copy_sources(WORK / "phpcs", *(f"PHP/CodeSniffer/src/{part}" for part in parts))


def prepare_composer() -> None:
    parts = ("Console", "Process", "Finder", "Filesystem", "String")
    copy_sources(WORK / "composer/lib", "Composer", *(f"Symfony/Component/{part}" for part in parts))
    (WORK / "composer/composer.json").write_text('{"autoload": {"classmap": ["lib/"]}}')


def tools() -> list[Program]:
    """phpcs checks a part of its own source, and composer maps its own classes and some of Symfony's."""
    names = ("ctype", "iconv", "intl", "mbstring", "phar", "tokenizer", "xml", "simplexml", "xmlwriter")
    needed = [f"-dextension={name}" for name in names]
    phpcs = runners([*needed, "/usr/bin/phpcs", "--standard=PSR12", "--no-cache", "--report=emacs", "phpcs"])
    composer = runners([*needed, "/usr/bin/composer", "-n", "-d", "composer", "dump-autoload", "-o"])
    offline = {"COMPOSER_DISABLE_NETWORK": "1", "COMPOSER_ALLOW_SUPERUSER": "1",
               "COMPOSER_ROOT_VERSION": "1.0.0", "COMPOSER_HOME": str(WORK / "composer/home")}
    return [
        Program("phpcs", {name: replace(run, status=2) for name, run in phpcs.items()},
                prepare=[prepare_phpcs]),
        Program("composer", {name: replace(run, env=offline) for name, run in composer.items()},
                prepare=[prepare_composer]),
    ]


def analysers() -> list[Program]:
    """They read Twig or Symfony. The first two keep a cache in the home folder, which each run empties."""
    names = ("ctype", "dom", "iconv", "mbstring", "simplexml", "tokenizer", "xml", "xmlwriter")
    needed = ["-dmemory_limit=-1", *(f"-dextension={name}" for name in names)]
    rules = "cleancode,codesize,design,naming,unusedcode"
    lines = {
        "pdepend": ["--quiet", "--jdepend-xml=php://stdout", "/usr/share/php/Twig"],
        "phpmd": ["/usr/share/php/Twig/Node", "text", rules, "--ignore-violations-on-exit"],
        "phploc": ["/usr/share/php/Symfony/Component"],
    }

    def without_cache(run: Command) -> Command:
        argv = ["sh", "-c", 'rm -rf "$HOME/.pdepend" && exec "$@"', "sh", *run.argv]
        return replace(run, argv=argv, env={"HOME": str(WORK)})

    return [
        Program(tool, {name: without_cache(run)
                       for name, run in runners([*needed, f"/usr/bin/{tool}", *words]).items()})
        for tool, words in lines.items()
    ]


def parsoid() -> Program:
    """Installing MediaWiki would bring a web server."""
    unpack = "[ -d parsoid ] || { apt-get download mediawiki && dpkg -x mediawiki_*.deb parsoid; }"
    needed = [f"-dextension={name}" for name in ("ctype", "dom", "intl", "mbstring")]
    arguments = [*needed, str(HERE / "lukewarm/parsoid.php"), "parsoid/usr/share/mediawiki"]
    return Program("parsoid", runners(arguments), prepare=[Command(["sh", "-c", unpack])])


def groups() -> list[Group]:
    libraries = [
        Program(name, runners([*FOR_LIBRARIES, HERE / "libraries" / f"{name}.php", str(rounds)]))
        for name, rounds in ROUNDS.items()
    ]
    script = HERE / "lukewarm" / "lukewarm.php"
    lukewarm = [Program(name, runners([script, name])) for name in ("dropped", "loops", "leaves")]
    unfavourable = [
        Program(name, runners([HERE / "unfavourable" / "unfavourable.php", name]))
        for name in ("exceptions", "magic", "includes", "many_methods", "brief_generators",
                     "callbacks_from_c", "unpacking", "destructors")
    ]
    return [
        Group("PHP workloads", programs_in("workloads")),
        Group("PHP libraries", libraries),
        Group("PHP tools", tools() + analysers()),
        Group("PHP, unbiased branches", programs_in("branchy")),
        Group("PHP, lukewarm code", [*lukewarm, parsoid()]),
        Group("PHP, unfavourable code", unfavourable),
        Group("PHP, many fibers and classes", programs_in("scale")),
    ]
