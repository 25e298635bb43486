"""Any bytes give a table or a clear error, and any table survives being written and read."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.read import read_like

ROUNDS = 80
PIECES = [
    *",,,;;\t| \"'\n\n\n\r{}%?\0\\\ufeff",
    *["y", "a", "1", "0", "2.5", "1,234", "NA", "1e999", "é", "١", "nan", "0x1", "-", "$", "sep="],
    *["31/01/2020", "0000-00-00", "9999-12-31", "3 Mayy 20", "12:30", "99:59pm", "@data", "9" * 30],
]
TEXT = "x,when,c,y\n1.5,2020-01-31,u,a\n2,2020-02-01,v,b\n3,2020-02-02,u,a\n"
ARFF = (
    "@relation r\n@attribute x real\n@attribute d date yyyy-MM-dd\n@attribute y {a,b}\n@data\n"
    "1,2020-01-31,a\n{0 2, 2 b}\n"
)


def saved(write):
    content = io.BytesIO()
    write(pd.read_csv(io.StringIO(TEXT)), content)
    return content.getvalue()


SEEDS = {
    "nothing": lambda: b"",
    "text": TEXT.encode,
    "arff": ARFF.encode,
    "parquet": lambda: saved(pd.DataFrame.to_parquet),
    "xlsx": lambda: saved(pd.DataFrame.to_excel),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_any_bytes_give_a_table_or_an_input_error(read, write, seed):
    rng, original = random.Random(0), SEEDS[seed]()
    for _ in range(ROUNDS):
        content = bytearray(original)
        for _ in range(rng.randint(1, 3 if original else 40)):
            at = rng.randint(0, len(content))
            piece = rng.choice(PIECES).encode() if rng.random() < 0.9 else rng.randbytes(2)
            content[at : at + (len(piece) if len(original) > 500 else rng.randint(0, 3))] = piece
        try:
            data = read(bytes(content))
            X = read_like(write(bytes(content)), data.schema)[1]
        except InputError as error:
            assert all(0 < len(problem) < 3000 for problem in error.problems)
        else:
            assert data.X.shape == (len(data.rows.y), len(data.features))
            assert X.shape[1] == data.X.shape[1]
            assert not np.isinf(data.X).any()


@pytest.mark.parametrize("separator", ",;\t|")
def test_any_table_comes_back_as_it_was_written(read, separator):
    rng = random.Random(1)
    words = ["a b", "c,d", "e;f", 'g"h', "i\nj", "k|l", "ñ", "None", "=A1", "m\tn"]
    for _ in range(ROUNDS // 4):
        n_rows, mark = rng.randint(2, 12), rng.choice(".,")
        numbers = [rng.uniform(-1, 1) * 10 ** rng.randint(-8, 20) for _ in range(n_rows)]
        labels = rng.choices(words, k=n_rows)
        content = io.StringIO()
        writer = csv.writer(content, delimiter=separator)
        writer.writerow(["x", "c", "y"])
        for i in range(n_rows):
            writer.writerow([repr(numbers[i]).replace(".", mark), labels[i], "pq"[i % 2]])
        data = read(content.getvalue().encode(rng.choice(["utf-8", "utf-16", "cp1252"])))
        assert list(data.X[:, 0]) == numbers
        assert list(data.frame["c"]) == labels
