"""Rows that have text beside their numbers, and the step that makes one feature matrix of both."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from labelmetric._utils.arrays import (
    Floats,
    Matrix,
    TermColumns,
    TextMatrix,
    far_origin,
    shifted,
    squared_norms,
    unit_rows,
    with_storage,
)
from labelmetric._utils.estimators import with_plain_output
from labelmetric.datasets.dataset import Dataset
from labelmetric.features.preprocessing import EMPTY, Preprocessor
from labelmetric.features.sentences import embed
from labelmetric.features.terms import Terms

FEW_TERMS = 5000  # for a method that does not say how many it takes


@dataclass
class Mixed:
    """Rows of numbers and texts. It is indexed by rows, as a matrix is."""

    X: Matrix
    texts: np.ndarray  # rows × text columns, of str
    embeddings: Floats | None = None  # a sentence encoder's, which depend on no other row

    @classmethod
    def of(cls, X: Matrix, text: Sequence[Sequence[str]], embeddings: Floats | None = None) -> Any:
        """X itself if there is no text."""
        return cls(X, np.array(text, dtype=object).T, embeddings) if text else X

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.texts), self.X.shape[1] + self.texts.shape[1]

    def __getitem__(self, rows: Any) -> "Mixed":
        embeddings = None if self.embeddings is None else self.embeddings[rows]
        return Mixed(self.X[rows], self.texts[rows], embeddings)


def inputs(data: Dataset, encoder: str | None, as_published: bool = True) -> Any:
    """What a preprocessor takes."""
    text = list(data.text.values())
    return Mixed.of(data.X, text, embed(encoder, text, as_published) if encoder else None)


def _term_weights(terms: Terms, texts: np.ndarray) -> sparse.csr_array:
    """Each text column counts alike, so that a long body does not drown its title."""
    first, *others = (terms.transform(column.tolist()) for column in texts.T)
    return unit_rows(sum(others, first)) if others else first


def _missing_length(parts: list[sparse.csr_array]) -> Floats:
    """What each row lacks of the others' length, if it has no known term in some of the parts."""
    return np.sqrt(np.sum([np.diff(part.indptr) == 0 for part in parts], axis=0))


def _with_visible_ends(term: str) -> str:
    """A piece of a word may start or end with a space, which a reader would trim from a column's name."""
    return re.sub("^ | $", "␣", term)


def most_terms(method: Any) -> int:
    """The largest vocabulary that an estimator, or its class, takes."""
    return getattr(method, "most_terms", FEW_TERMS)


def fitted_preprocessor(
    train: Any,
    methods: Sequence[Any] = (),
    scale: str = "auto",
    max_features: int | None = None,
    mark_empty: bool = True,
) -> Any:
    """For text, the vocabulary is as large as the `most_terms` of every one of the methods allows.

    Methods that choose their own scaling get no automatic one, and no column for empty rows.
    """
    needs_scaling = not methods or any(getattr(method, "needs_scaling", True) for method in methods)
    mark_empty = mark_empty and needs_scaling
    if isinstance(train, Mixed):
        allowed = min(map(most_terms, methods), default=FEW_TERMS)
        return MixedPreprocessor(scale, max_features, allowed, mark_empty).fit(train)
    if scale == "auto" and not needs_scaling:
        scale = "none"
    return Preprocessor(scale, max_features, mark_empty).fit(train)


class MixedPreprocessor:
    """Sets side by side the numbers, the words, the pieces of words and any embeddings.

    Each part has a squared length of about ½ a row, so that none drowns the others whatever its units.
    """

    has_empty_column_ = False  # also in a model of an earlier format

    def __init__(self, scale: str, max_features: int | None, most_terms: int, mark_empty: bool) -> None:
        self.scale, self.max_features, self.most_terms = scale, max_features, most_terms
        self.mark_empty = mark_empty

    @with_plain_output()
    def fit(self, rows: Mixed) -> Self:
        most = min(self.most_terms, self.max_features or self.most_terms)
        texts = rows.texts.ravel().tolist()
        self.terms_ = [Terms(kind, math.ceil(most / 2)).fit(texts) for kind in ("words", "pieces")]
        self.n_embedded_ = 0 if rows.embeddings is None else rows.embeddings.shape[1]
        self.numbers_, self.origin_, self.weight_ = None, None, 1.0
        if rows.X.shape[1]:
            self.origin_ = far_origin(rows.X)
            scale = "standard" if self.scale == "auto" else self.scale
            self.numbers_ = Preprocessor(scale, self.max_features).fit(shifted(rows.X, self.origin_))
            mean_squared_length = squared_norms(self._numbers(rows.X)).mean()
            self.weight_ = float(1 / np.sqrt(mean_squared_length or 1))
        self.has_empty_column_ = self.mark_empty and bool(_missing_length(self._terms(rows)).any())
        return self

    @with_plain_output()
    def transform(self, rows: Mixed) -> Matrix:
        parts = [sparse.csr_array(self._numbers(rows.X))] if self.numbers_ else []
        terms = self._terms(rows)
        if self.has_empty_column_:  # it counts as the first word
            parts.append(sparse.csr_array(_missing_length(terms)[:, None]))
        parts += terms
        if rows.embeddings is not None:
            parts.append(sparse.csr_array(rows.embeddings))
        if not parts:
            raise ValueError("The training rows have no word in their text, and no other feature.")
        X = sparse.hstack(parts, format="csr")
        X.data *= np.sqrt(0.5)
        X = TextMatrix(with_storage(X, as_sparse=True))
        n_words, n_pieces = (len(terms.names_) for terms in self.terms_)
        first_word = parts[0].shape[1] if self.numbers_ else 0
        first_piece = first_word + self.has_empty_column_ + n_words
        X.terms = TermColumns(range(first_word, first_piece), range(first_piece, first_piece + n_pieces))
        return X

    def feature_names(self, of_numbers: Sequence[str]) -> list[str]:
        names = self.numbers_.feature_names(of_numbers) if self.numbers_ else []
        if self.has_empty_column_:
            names.append(EMPTY)
        for terms in self.terms_:
            names += [f"{terms.kind}={_with_visible_ends(name)}" for name in terms.names_]
        return names + [f"embedding{at}" for at in range(self.n_embedded_)]

    def _terms(self, rows: Mixed) -> list[sparse.csr_array]:
        return [_term_weights(terms, rows.texts) for terms in self.terms_ if terms.names_]

    def _numbers(self, X: Matrix) -> Matrix:
        assert self.numbers_
        scaled = self.numbers_.transform(shifted(X, self.origin_))
        return (scaled.arcsinh() if sparse.issparse(scaled) else np.arcsinh(scaled)) * self.weight_
