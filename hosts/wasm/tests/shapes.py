"""Writes a module with one hot function of an extreme shape.

usage: shapes.py SHAPE SIZE FILE
Its export "run" takes a count of rounds and returns a sum. Binary, since wat2wasm cannot nest so deep.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

BLOCK, LOOP, IF, END = b"\x02\x40", b"\x03\x40", b"\x04\x40", b"\x0b"
ROUNDS, SUM, FIRST_FREE = 0, 1, 2


def number(value: int) -> bytes:
    return bytes([value]) if value < 64 else bytes([value & 127 | 128]) + number(value >> 7)


def get(local: int) -> bytes:
    return b"\x20" + number(local)


def add(local: int, value: bytes) -> bytes:
    return get(local) + value + b"\x6a\x21" + number(local)


def constant(value: int) -> bytes:
    return b"\x41" + number(value)


def rarely(index: int) -> bytes:
    """A condition that holds in one round, which comes late."""
    return get(ROUNDS) + constant(index % 50 + 1) + b"\x46"


def nested_loops(size: int) -> tuple[int, bytes]:
    return 0, (LOOP + add(SUM, get(ROUNDS))) * size + (get(ROUNDS) + b"\x45\x0d\0" + END) * size


def nested_loops_with_locals(size: int) -> tuple[int, bytes]:
    opening = b"".join(LOOP + add(FIRST_FREE + i, get(FIRST_FREE + i - 1)) for i in range(size))
    closing = (get(ROUNDS) + b"\x45\x0d\0" + END) * size
    return size, add(SUM, constant(1)) + opening + closing + add(SUM, get(FIRST_FREE + size - 1))


def loops_in_a_row(size: int) -> tuple[int, bytes]:
    until_multiple_of_four = LOOP + add(SUM, constant(1)) + get(SUM) + constant(3) + b"\x71\x0d\0" + END
    return 0, until_multiple_of_four * size


def loops_with_locals(size: int) -> tuple[int, bytes]:
    own = range(FIRST_FREE, FIRST_FREE + size)
    loops = (LOOP + add(i, constant(1)) + get(i) + constant(3) + b"\x71\x0d\0" + END for i in own)
    return size, b"".join(loops) + b"".join(add(SUM, get(i)) for i in own)


def rare_branches_with_locals(size: int) -> tuple[int, bytes]:
    branches = b"".join(rarely(i) + IF + add(FIRST_FREE + i, constant(i)) + END for i in range(size))
    return size, branches + b"".join(add(SUM, get(FIRST_FREE + i)) for i in range(size))


def wide_switch(size: int) -> tuple[int, bytes]:
    table = get(ROUNDS) + b"\x0e" + number(size - 1) + b"".join(map(number, range(size)))
    return size, BLOCK * size + table + b"".join(
        END + add(FIRST_FREE + i, get(ROUNDS)) + add(SUM, get(FIRST_FREE + i)) for i in range(size)
    )


SHAPES: dict[str, Callable[[int], tuple[int, bytes]]] = {
    shape.__name__: shape
    for shape in (
        nested_loops, nested_loops_with_locals, loops_in_a_row, loops_with_locals,
        rare_branches_with_locals, wide_switch,
    )
}


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def module(shape: str, size: int) -> bytes:
    extra_locals, body = SHAPES[shape](size)
    count_down = get(ROUNDS) + constant(1) + b"\x6b\x22\0\x0d\0"
    code = b"\1" + number(1 + extra_locals) + b"\x7f" + LOOP + body + count_down + END + get(SUM) + END
    head = b"\0asm\1\0\0\0\1\6\1\x60\1\x7f\1\x7f\3\2\1\0\7\7\1\3run\0\0"
    return head + b"\x0a" + sized(b"\1" + sized(code))


if __name__ == "__main__":
    Path(sys.argv[3]).write_bytes(module(sys.argv[1], int(sys.argv[2])))
