"""Formats that are not read, known well enough to say what they are."""

import gzip
import re
from collections.abc import Sequence
from pathlib import Path

from foldwise.errors import KeyedError

_SAVE, _UNPACK = "Save the table as CSV or Parquet.", "Unpack it first."
# How a file begins, with its format and the way out.
_FORMATS = {
    rb"MATLAB \d\.\d MAT": ("a MATLAB", "Save the table as CSV, with writetable."),
    rb"(RD[XA]\d\n)?X\n\0\0\0": ("an R data", "Save the table as CSV, with write.csv."),
    rb"\x89HDF": ("an HDF5", _SAVE),
    rb"\x93NUMPY": ("a NumPy", "Load it in Python, and call evaluate(X, y)."),
    rb"\x80[\x02-\x05]": ("a pickle", "Load it in Python, and give the table to evaluate."),
    rb"ARROW1\0|FEA1\0": ("a Feather", _SAVE),
    rb"SQLite format 3": ("an SQLite", _SAVE),
    rb'(\[\s*)?\{\s*"[^"\n]*"\s*:': ("a JSON", _SAVE),
    rb"%PDF-": ("a PDF", _SAVE),
    rb"BZh\d1AY": ("a bzip2", _UNPACK),
    rb"\xfd7zXZ": ("an xz", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("a Zstandard", _UNPACK),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR", _UNPACK),
}
_SVMLIGHT_ROW = re.compile(r"[-+.,\deE]+(\s+(qid|\d+):[-+.\deE]+)*")
_NOT_A_CLOCK = re.compile(r":(?!\d\d\b)")


def refuse_foreign(path: Path, start: bytes) -> None:
    if start.startswith(b"\x1f\x8b"):
        with gzip.open(path) as file:
            start = file.read(len(start))
    for magic, (kind, way_out) in _FORMATS.items():
        if re.match(magic, start):
            raise _refusal(path.name, kind, way_out)


def refuse_svmlight(head: Sequence[str], file: str) -> None:
    rows = [row for line in head if (row := line.partition("#")[0].strip())]
    if all(map(_SVMLIGHT_ROW.fullmatch, rows)) and any(map(_NOT_A_CLOCK.search, rows)):
        way_out = "Load it with sklearn.datasets.load_svmlight_file, and call evaluate(X, y)."
        raise _refusal(file, "an SVMlight (LIBSVM)", way_out)


def _refusal(file: str, kind: str, way_out: str) -> KeyedError:
    return KeyedError(f"{file} is {kind} file, which foldwise does not read. {way_out}")
