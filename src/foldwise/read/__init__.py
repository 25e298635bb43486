"""From a file to a typed table and its encoded matrix."""

from foldwise.read.builtin import BUILTINS
from foldwise.read.dataset import Dataset, read_dataset
from foldwise.read.new_data import read_labelled, read_like
from foldwise.read.schema import Schema, text_of
from foldwise.read.tables import read_table

__all__ = [
    "BUILTINS",
    "Dataset",
    "Schema",
    "read_dataset",
    "read_labelled",
    "read_like",
    "read_table",
    "text_of",
]
