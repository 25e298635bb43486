"""A text file, measured against the limits before any of it is kept."""

import gzip
from itertools import islice
from pathlib import Path
from typing import IO

from ftfy import guess_bytes

from foldwise import limits
from foldwise.errors import KeyedError
from foldwise.read.messages import refuse_over
from foldwise.read.raw import guess

CHUNK_BYTES = 2**20
_HEAD_LINES = 300
_HEAD_CHARACTERS = 2**18
_FEWEST_HEAD_LINES = 8
_LINES_BESIDE_ROWS = 1000  # a header, notes and the last line's end
_STRICT_ENCODINGS = {"utf-8-variants": "utf-8", "sloppy-windows-1252": "cp1252"}


def refuse_bomb(unpacked: int, packed: int, file: str) -> None:
    refuse_over(limits.UNPACKED_BYTES, unpacked, "bytes unpacked", file)
    if unpacked > max(limits.ALWAYS_UNPACKED_BYTES, limits.PACKING * packed):
        raise KeyedError(
            f"{file} unpacks to over {limits.PACKING} times its size, which is over the "
            "limit. If it is a real table, save it as plain CSV."
        )


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.name = path, path.name
        with path.open("rb") as file:
            self._gzipped = file.read(2) == b"\x1f\x8b"
        self.size = self.n_lines = self.n_quotes = 0
        sample = self._measure()
        named = encoding or guess_bytes(sample)[1]
        self.encoding = _STRICT_ENCODINGS.get(named, named)
        self.checks = []
        if encoding is None and not self.encoding.startswith("utf"):
            message = (
                f"The text is read as {self.encoding}. Set read.encoding if letters look wrong."
            )
            self.checks.append(guess("encoding", message))
        self.head = self.first_lines()

    def lines(self) -> IO[str]:
        """The text, with every kind of line end as a newline."""
        encoding = self.encoding
        if encoding.lower().replace("_", "-") in ("utf-8", "utf8"):
            encoding = "utf-8-sig"
        return (gzip.open if self._gzipped else open)(self.path, "rt", encoding=encoding)

    def _measure(self) -> bytes:
        """Count bytes, lines and quotes, and return the first stretch that is not ASCII."""
        refuse_over(limits.UNPACKED_BYTES, self.path.stat().st_size, "bytes", self.name)
        sample, line = b"", 0
        with self.path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if self._gzipped else raw
            while chunk := file.read(CHUNK_BYTES):
                if not sample and not chunk.isascii():
                    sample = chunk + file.readline(limits.LINE_BYTES)
                    chunk = sample = sample + (file.read(1) if len(sample) % 2 else b"")
                self.size += len(chunk)
                end = b"\n" if b"\n" in chunk else b"\r"
                ends = chunk.count(end)
                self.n_lines += ends
                self.n_quotes += chunk.count(b'"') if b'"' in chunk else 0
                line += chunk.find(end) if ends else len(chunk)
                refuse_over(limits.LINE_BYTES, line, "bytes in a line", self.name)
                line = len(chunk) - chunk.rfind(end) if ends else line
                refuse_bomb(self.size, raw.tell(), self.name)
                refuse_over(limits.ROWS, self.n_lines - _LINES_BESIDE_ROWS, "rows", self.name)
        return sample

    def first_lines(self, skipped: int = 0) -> list[str]:
        head: list[str] = []
        size = 0
        with self.lines() as lines:
            for line in islice(lines, skipped, None):
                head.append(line)
                size += len(line)
                enough = size > _HEAD_CHARACTERS and len(head) >= _FEWEST_HEAD_LINES
                if enough or len(head) == _HEAD_LINES or size > limits.LINE_BYTES:
                    break
        if 10 * sum(line.count("\0") for line in head) > size:
            raise UnicodeError
        return head
