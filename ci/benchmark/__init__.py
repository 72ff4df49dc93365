"""What a benchmark suite is made of.

hosts/NAME/bench/suite.py, and compile.py beside it for `ci/bench compile`, define
`groups() -> list[Group]`. That function only describes. Whatever takes time, such as compiling
or installing, is a step in `prepare`, and runs only for the programs that were asked for.
"""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-release"
# For files that steps make. It exists by then, and is the default working folder.
WORK = BUILD / "bench"

# The names of the two runners that ci/demo keeps. Any other name is a peer's.
STOCK = "stock"
GRAFT = "Graft"


@dataclass(frozen=True)
class Command:
    """One way to run a program. It is skipped, with a note, if its executable is missing."""

    argv: Sequence[str | Path]
    # Added to the environment, which has GRAFT_PLUGIN, GRAFT_CACHE=off and no more of Graft's.
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: Path = WORK
    stdin: Path | None = None
    # The exit status of a good run.
    status: int = 0
    # A run whose time is subtracted, such as the same runtime on an empty program.
    baseline: Command | None = None
    # A key of GRAFT_STATS that holds microseconds, to be reported in place of CPU time.
    statistic: str | None = None
    prepare: Sequence[Step] = ()


class Unavailable(Exception):
    """Raised by a step to skip what depends on it. A command does so by exiting with 77."""


# Equal steps run once, however many programs name them.
Step = Command | Callable[[], object]


@dataclass(frozen=True)
class Program:
    name: str
    # By runner. The group's first runner is the reference that the others are compared with.
    commands: Mapping[str, Command]
    # The right stdout: a file, or the text itself. With None, all runs must agree.
    expected: Path | str | None = None
    prepare: Sequence[Step] = ()
    # Whether ci/demo runs it, which installs only the packages for building.
    demo: bool = False


@dataclass(frozen=True)
class Group:
    """Programs that share a table and a geometric mean."""

    name: str
    programs: Sequence[Program]


@dataclass(frozen=True)
class Package:
    """A package in .deps-cache/: `folder` exists once the step `install` has run."""

    folder: Path
    install: Command


def npm_package(spec: str) -> Package:
    return _package("npm", spec)


def conda_package(spec: str) -> Package:
    return _package("conda", spec)


def _package(registry: str, spec: str) -> Package:
    call = ["bash", "-c", '. "$0" && "$@"', str(ROOT / "ci" / "lib.sh")]
    folder = subprocess.check_output([*call, f"{registry}_folder", spec], text=True)
    return Package(Path(folder.rstrip("\n")), Command([*call, f"{registry}_package", spec]))
