"""Columns made of text and of missing values. The classes are in stored files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from foldwise.domain import Feature, Floats, Ints

MOST_WORDS_SPARSE = 20_000  # per text column
MOST_WORDS_DENSE = 500


@dataclass
class MissingFlags:
    """Adds a column of 0 and 1 for each column that had missing values in training."""

    columns: Ints

    def transform(self, X: Floats) -> Floats:
        return np.hstack([X, np.isnan(X[:, self.columns])])


@dataclass
class Words:
    """Adds a column per word of a text column: its TF-IDF, or whether the text has it."""

    column: str
    vocabulary: str  # one text, because skops stores each item of a list at great length
    idf: Floats | None  # None for yes and no
    is_sparse: bool

    @classmethod
    def learned(
        cls, column: str, texts: NDArray, weights: Floats | None, as_flags: bool, is_sparse: bool
    ) -> Self:
        """Keeps the words that most texts have. The first in the alphabet wins a tie."""
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(binary=True)
        if not any(map(counter.build_analyzer(), texts)):
            return cls(column, "", None if as_flags else np.zeros(0), is_sparse)
        weights = np.ones(len(texts)) if weights is None else weights / weights.mean()
        n_texts = counter.fit_transform(texts).T @ weights
        most = MOST_WORDS_SPARSE if is_sparse else MOST_WORDS_DENSE
        kept = np.sort(np.argsort(-n_texts, kind="stable")[: min(most, np.count_nonzero(n_texts))])
        idf = None if as_flags else np.log((1 + len(texts)) / (1 + n_texts[kept])) + 1
        return cls(column, " ".join(counter.get_feature_names_out()[kept]), idf, is_sparse)

    @property
    def features(self) -> tuple[Feature, ...]:
        levels = ("no", "yes") if self.idf is None else None
        return tuple(Feature(f"{self.column}:{word}", levels) for word in self.vocabulary.split())

    def transform_with(self, X: Any, text: Mapping[str, NDArray]) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        if not (words := self.vocabulary.split()):
            return X
        counter = CountVectorizer(vocabulary=words, binary=self.idf is None, dtype=np.float64)
        values = counter.transform(text[self.column])
        if self.idf is not None:
            values.data *= self.idf[values.indices]
            values = normalize(values, copy=False)
        if self.is_sparse:
            return sparse.hstack([sparse.csr_matrix(X), values], format="csr")
        return np.hstack([X, values.toarray()])
