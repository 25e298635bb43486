"""From a file to a typed table and its encoded matrix.

Names load on first use, since a model's own environment lacks the readers' libraries.
"""

from typing import TYPE_CHECKING

from foldwise.lazy import lazy_exports

if TYPE_CHECKING:
    from foldwise.read.builtin import BUILTINS as BUILTINS
    from foldwise.read.dataset import Dataset as Dataset
    from foldwise.read.dataset import read_dataset as read_dataset
    from foldwise.read.new_data import read_labelled as read_labelled
    from foldwise.read.new_data import read_like as read_like
    from foldwise.read.schema import Schema as Schema
    from foldwise.read.schema import text_of as text_of
    from foldwise.read.tables import read_table as read_table

_EXPORTS = {
    "builtin": ("BUILTINS",),
    "dataset": ("Dataset", "read_dataset"),
    "new_data": ("read_labelled", "read_like"),
    "schema": ("Schema", "text_of"),
    "tables": ("read_table",),
}
__getattr__ = lazy_exports(__name__, _EXPORTS)
