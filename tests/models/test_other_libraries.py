"""Tables of polars and Arrow, and scikit-learn's `set_output`."""

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from helpers import toy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import clone, config_context
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import labelmetric as lm

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
X, Y = toy(60, 2, 2)
COLUMNS = {
    "id": [2**60 + at if at else None for at in range(60)],
    "body": [f"we {'baked' if a else 'chilled'} dish {at} {'with steam' * b}" for at, (a, b) in enumerate(Y)],
    "hours": [None, *X[1:, 0].tolist()],
    "servings": [None, *(at % 7 for at in range(59))],
    "pan": ["iron", "clay", None] * 20,
    "is_hot": (X[:, 1] > 0).tolist(),
    "sides": [["rice"], ["rice", "beans"], []] * 20,
    "tags": [["bake" if a else "chill", *["steam"] * b] for a, b in Y],
}


@pytest.mark.parametrize("table", [polars.DataFrame, polars.LazyFrame, pyarrow.table])
def test_another_librarys_table_gives_what_pandas_does(table):
    frame = pd.DataFrame(COLUMNS, dtype=object)
    expected, model = (lm.fit(rows, id="id", classifier="knn") for rows in (frame, table(COLUMNS)))
    reordered = table(dict(reversed(COLUMNS.items())))
    pd.testing.assert_frame_equal(model.predict_table(reordered), expected.predict_table(frame))
    assert model.evaluate(reordered).measures == expected.evaluate(frame).measures
    assert lm.load(reordered, like=model).ids[1] == str(2**60 + 1)
    features = lm.TableFeatures(drop=["id", "tags"])
    assert_allclose(*(clone(features).fit_transform(rows).toarray() for rows in (frame, table(COLUMNS))))


def test_a_polars_series_holds_texts():
    model = lm.fit(pd.DataFrame(COLUMNS)[["body", "tags"]], classifier="knn")
    assert_array_equal(model.scores(polars.Series(COLUMNS["body"])), model.scores(COLUMNS["body"]))


@pytest.mark.filterwarnings("ignore::labelmetric.learners.base.ZeroWeightsWarning")
@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize(
    "methods",
    [
        {},
        {"learner": lm.Cosine()},
        {"learner": lm.COMMU(bases="pca")},
        {"learner": lm.LM()},
        {"classifier": lm.LIMIC(max_iter=2, n_components=3)},
        {"classifier": lm.LSMM(max_iter=2, n_components=3)},
    ],
    ids=str,
)
@pytest.mark.parametrize("dropped", ["id", ["id", "body"]], ids=["text", "numbers"])
def test_the_global_output_changes_no_model(output, methods, dropped):
    frame = pd.DataFrame(COLUMNS).drop(columns=dropped)
    expected = lm.fit(frame, **methods).scores(frame)
    with config_context(transform_output=output):
        assert_array_equal(lm.fit(frame, **methods).scores(frame), expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "learner",
    [lm.Original(), lm.Cosine(), lm.LM(), lm.NJE(n_epochs=2, n_estimators=2, random_state=0)],
    ids=str,
)
def test_a_pipeline_may_pass_frames(form, learner):
    X, Y = toy(60, 40, density=0.08)
    pipeline = make_pipeline(lm.Preprocessor("standard"), learner, lm.MLkNN())
    framed = clone(clone(pipeline).set_output(transform="pandas")).fit(form(X), Y)
    assert isinstance(framed[:-1].transform(form(X)), pd.DataFrame)
    assert_allclose(framed.predict_proba(form(X)), clone(pipeline).fit(form(X), Y).predict_proba(form(X)))


def test_a_frame_keeps_its_index_and_the_names_of_the_kept_columns():
    frame = pd.DataFrame({"small": [1.0, 2], "large": [10.0, 30]}, index=["p", "q"])
    found = lm.Preprocessor(max_features=1).set_output(transform="pandas").fit_transform(frame)
    pd.testing.assert_frame_equal(found, frame[["large"]])


def test_wide_text_stays_sparse():
    words = np.random.default_rng(0).choice(list("abcdefghij"), (300, 30))
    frame = pd.DataFrame({"body": ["".join(row) for row in words]})
    assert sparse.issparse(lm.TableFeatures("body").set_output(transform="pandas").fit_transform(frame))


@pytest.mark.parametrize("form", [pd.DataFrame, np.ndarray.tolist, sparse.coo_matrix])
def test_ibk_takes_what_any_classifier_takes(form):
    model = OneVsRestClassifier(lm.IBk())
    assert_allclose(clone(model).fit(form(X), Y).predict_proba(form(X)), model.fit(X, Y).predict_proba(X))
