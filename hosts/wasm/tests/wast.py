"""Reads the commands of a .wast script. Modules in the text format are only cut out, not parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

TOKEN = re.compile(r'\(;|[()]|;;[^\n\r]*|"(?:[^"\\]|\\.)*"|[^\s()";]+|;', re.DOTALL)
ESCAPE = re.compile(rb"\\(?:u\{([0-9a-fA-F_]+)\}|([0-9a-fA-F]{2})|(.))", re.DOTALL)
HEX_FLOAT = re.compile(r"0x([0-9a-f]+)\.?([0-9a-f]*)(?:p(.+))?", re.IGNORECASE)
FRACTION_BITS = {32: 23, 64: 52}


@dataclass
class Form:
    """A list in parentheses, and where it stands in the script."""

    items: list[str | Form]
    start: int
    end: int = 0

    @property
    def words(self) -> list[str]:
        return [item for item in self.items if isinstance(item, str)]

    @property
    def forms(self) -> list[Form]:
        return [item for item in self.items if isinstance(item, Form)]


def tokens(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while match := TOKEN.search(text, position):
        position = match.end()
        if match[0] == "(;":
            depth = 1
            for bracket in re.compile(r"\(;|;\)").finditer(text, position):
                depth += 1 if bracket[0] == "(;" else -1
                position = bracket.end()
                if not depth:
                    break
        elif not match[0].startswith(";;"):
            yield match


def read_forms(text: str) -> list[Form]:
    stack = [Form([], 0)]
    for token in tokens(text):
        if token[0] == "(":
            stack.append(Form([], token.start()))
        elif token[0] == ")":
            form = stack.pop()
            form.end = token.end()
            stack[-1].items.append(form)
        else:
            stack[-1].items.append(token[0])
    return stack[0].forms


def string_bytes(token: str) -> bytes:
    def unescape(match: re.Match[bytes]) -> bytes:
        if match[1] or match[2]:
            return chr(int(match[1], 16)).encode() if match[1] else bytes([int(match[2], 16)])
        return {b"n": b"\n", b"t": b"\t", b"r": b"\r"}.get(match[3], match[3])

    return ESCAPE.sub(unescape, token[1:-1].encode())


def integer_bits(text: str, width: int) -> int:
    return int(text, 16 if "x" in text else 10) % (1 << width)


def float_bits(text: str, width: int) -> int:
    """Rounds once, which Python's float would not do for 32 bits."""
    fraction = FRACTION_BITS[width]
    infinity = (1 << width - 1) - (1 << fraction)
    sign = text.startswith("-") << width - 1
    text = text.lstrip("+-").replace("_", "")
    if text.startswith(("inf", "nan")):
        payload = 0 if text == "inf" else int(text[4:], 16) if ":" in text else 1 << fraction - 1
        return sign | infinity | payload
    if match := HEX_FLOAT.fullmatch(text):
        value = int(match[1] + match[2], 16) * Fraction(2) ** (int(match[3] or 0) - 4 * len(match[2]))
    else:
        value = Fraction(text)
    least = 2 - (1 << width - fraction - 2)
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent = max(exponent - (value < Fraction(2) ** exponent), least) if value else least
    return sign | (exponent - least << fraction) + round(value / Fraction(2) ** (exponent - fraction))
