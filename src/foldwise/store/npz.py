"""NumPy's `.npz` files, written so that their arrays can be mapped into memory."""

import mmap
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldwise.files import atomic

_ALIGNMENT = 64  # NumPy pads an array's own header to this, and copies arrays that are unaligned
_ZIP_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra fields
_ZIP64_FIELD_BYTES = 20
_PADDING_FIELD = struct.Struct("<HH")  # its id and its length. Readers skip an unknown id
_PADDING_ID = 0x7766


def write_npz(path: Path, arrays: Mapping[str, NDArray]) -> None:
    """Write the arrays uncompressed and aligned. Equal arrays give equal bytes."""
    with atomic(path) as scratch, scratch.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            header = _ZIP_HEADER.size + len(member.filename.encode()) + _ZIP64_FIELD_BYTES
            padding = -(file.tell() + header + _PADDING_FIELD.size) % _ALIGNMENT
            member.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, np.ascontiguousarray(array), (1, 0), False)


def map_npz(path: Path) -> dict[str, NDArray]:
    """Map the arrays of a file from `write_npz`, read-only."""
    arrays = {}
    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        for member in archive.infolist():
            lengths = _ZIP_HEADER.unpack_from(content, member.header_offset)
            file.seek(member.header_offset + _ZIP_HEADER.size + sum(lengths))
            np.lib.format.read_magic(file)
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            name = member.filename.removesuffix(".npy")
            arrays[name] = np.ndarray(shape, dtype, content, file.tell())
    return arrays
