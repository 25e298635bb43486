"""From a file to a typed table and its encoded matrix."""

from foldwise.read.builtin import BUILTINS
from foldwise.read.dataset import Dataset, read_dataset
from foldwise.read.schema import Schema
from foldwise.read.tables import read_like, read_table

__all__ = ["BUILTINS", "Dataset", "Schema", "read_dataset", "read_like", "read_table"]
