"""Text as features, the linear machines that read them, and the sentence encoder."""

import numpy as np
import pandas as pd
import pytest
from helpers import MINE, ROOT, plan, toy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import labelmetric as lm
from labelmetric._utils.arrays import dense, label_matrix
from labelmetric.classifiers.recommended import _svm_solver
from labelmetric.evaluation.experiment import Experiment
from labelmetric.features import sentences
from labelmetric.features.terms import Terms
from labelmetric.pipeline.steps import fetch_model

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
TEXTS = ["The cat sat", "the cats sat and sat", "A dog ran", "the dog sat down", ""]


@pytest.mark.parametrize(
    ("kind", "theirs"),
    [
        ("words", {"token_pattern": r"\w+", "ngram_range": (1, 2)}),
        ("pieces", {"analyzer": "char_wb", "ngram_range": (2, 5)}),
    ],
)
def test_terms_equal_scikit_learns(kind, theirs):
    oracle, new = (
        TfidfVectorizer(min_df=2, sublinear_tf=True, **theirs).fit(TEXTS),
        ["the dogs sat sat", "zzz"],
    )
    terms = Terms(kind, 1000).fit(TEXTS)
    assert terms.names_ == list(oracle.get_feature_names_out())
    assert_allclose(terms.transform(new).toarray(), oracle.transform(new).toarray())


@pytest.mark.parametrize(
    "alphabet",
    [
        "的一是不了人我在有他这为之大来以个中上们",
        "กขคงจฉชซญดตถทนบปผพฟม",
        "あいうえおかきくけこさしすせそたちつてと",
    ],
)
def test_languages_without_spaces(alphabet):
    rng, keys = np.random.default_rng(0), [alphabet[:2], alphabet[2:4]]
    Y = rng.random((300, 2)) < 0.5
    parts = [[*rng.choice(list(alphabet[4:]), 12), *np.array(keys)[row]] for row in Y]
    frame = pd.DataFrame({"x": ["".join(rng.permutation(row)) for row in parts], "a": Y[:, 0], "b": Y[:, 1]})
    assert f1_score(Y[200:], lm.fit(frame[:200]).predict(frame[200:]), average="micro") > 0.95


def test_no_word_of_a_test_row_reaches_the_vocabulary_or_its_weights(folder):
    def fold_zero(frame):
        frame.to_csv("a.csv", index=False)
        study = {"datasets": ["a"], "pairs": [["original", "knn"]]}
        jobs = plan(
            {
                "run": ["s"],
                "folds": 3,
                "studies": {"s": study},
                "datasets": {"a": {"path": "a.csv", "text": "body"}},
            }
        )
        data = jobs.datasets["a"]
        for path in (data.receipt, *data.inputs.values()):
            jobs.jobs[path].run_here()
        experiment = Experiment(*data.inputs.values())
        return (
            experiment.tested[0],
            experiment.preprocessor(0, {}).terms_,
            experiment.split(0, {})[0].X,
        )

    frame = pd.DataFrame({"body": TEXTS * 8, "tags": ["a", "b", "a;b", "b"] * 10})
    is_test, terms, X = fold_zero(frame)
    frame.loc[is_test, "body"] = "zebra the the dog"
    _, other_terms, other_X = fold_zero(frame)
    assert_array_equal(dense(X), dense(other_X))
    for one, other in zip(terms, other_terms, strict=True):
        assert (one.names_, one.idf_.tolist()) == (other.names_, other.idf_.tolist())
        assert one.names_ and not any("z" in name for name in other.names_)


def test_the_machines_equal_liblinears(monkeypatch):
    monkeypatch.setattr(_svm_solver, "TOLERANCE", 1e-6)
    monkeypatch.setattr(_svm_solver, "MOST_EPOCHS", 2000)
    X, Y = toy(80, 30, 3, density=0.2)
    rows, costs = np.arange(60), [0.1, 1.0]
    found = _svm_solver.svm_weights(
        sparse.csr_array(X), label_matrix(Y), rows, costs, np.random.default_rng(0)
    )
    for cost, weights in zip(costs, found, strict=True):
        for label in range(3):
            oracle = LinearSVC(C=cost, tol=1e-8, max_iter=100_000).fit(X[rows], Y[rows, label])
            assert_allclose(weights[:, label], np.append(oracle.coef_, oracle.intercept_), atol=1e-3)


def test_numbers_beside_a_useless_text_keep_their_curved_boundary():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(900, 2)), columns=["u", "v"])
    frame["tags"] = np.where(frame.u * frame.v > 0, "same", "other")
    words = ["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (500, 6))]
    frame["body"] = [" ".join(row) for row in rng.choice(words, (900, 8))]
    model = lm.fit(frame[:600])
    assert model.classifier.n_features_in_ > 2000
    assert (model.predict_table(frame[600:]).labels.to_numpy() == frame.tags[600:]).mean() > 0.9


@pytest.fixture
def network(folder, monkeypatch):
    """A tiny BERT in the folder `tiny`; it gives the token states of one text."""
    pytest.importorskip("sentence_transformers")
    import torch
    import transformers

    monkeypatch.setenv("LABELMETRIC_CACHE", str(folder / "cache"))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(" ".join(TEXTS).lower().split()))]
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    torch.manual_seed(0)
    bert = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).eval()
    for part in (tokenizer, bert):
        part.save_pretrained("tiny")
    return lambda text: bert(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach().numpy()


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_the_encoder_is_pinned_cached_and_equal_to_its_network(network, folder, monkeypatch):
    frame = pd.DataFrame({"body": TEXTS * 8, "tags": ["a", "a", "b", "b", ""] * 8})
    (download := folder / "tiny/.cache/huggingface/config.json.metadata").parent.mkdir(parents=True)
    download.write_text("one day")
    model = lm.fit(frame, text="body", encoder="tiny")
    model.save("m")
    assert_allclose(sentences.embed(model.encoder, [TEXTS])[2], unit(network(TEXTS[2]).mean(0)), atol=1e-5)
    with monkeypatch.context() as patch:
        patch.setattr(sentences, "_encoded", None)  # every text is in the cache
        assert_array_equal(lm.load_model("m").predict(frame[:4]), [[1, 0], [1, 0], [0, 1], [0, 1]])
    download.write_text("downloaded again")
    assert sentences.pinned(model.encoder) == model.encoder
    (folder / "tiny/notes.txt").write_text("changed")
    sentences.load_encoder.cache_clear()
    with pytest.raises(lm.InputError, match="has changed since"):
        model.predict(pd.DataFrame({"body": ["a new text"]}))
    with pytest.raises(lm.InputError, match="downloads are off"):
        lm.fit(frame, text="body", encoder="nobody/nothing")


def test_only_the_submit_host_goes_to_the_hub(network, folder, monkeypatch):
    import transformers.utils

    monkeypatch.setenv("LABELMETRIC_OFFLINE", "0")
    asked, encoder = [], sentences.load_encoder(sentences.pinned("tiny"))

    def from_hub(*_, local_files_only, **__):
        asked.append(local_files_only)
        return "snapshots/revision/config.json"

    monkeypatch.setattr(transformers.utils, "cached_file", from_hub)
    for module in (sentences, fetch_model):
        monkeypatch.setattr(module, "load_encoder", lambda *_: encoder)
    pd.DataFrame({"body": TEXTS * 8, "tags": ["a", "a", "b", "b", ""] * 8}).to_csv("a.csv", index=False)
    entry = {"text": "body", "encoder": "someone/tiny"}
    went_online = {}
    for job in plan(MINE, {"only": ["a"], "datasets": {"a": entry}}).jobs.values():
        if job.step in ("download", "fetch_model", "prepare"):
            asked.clear()
            job.run_here()
            went_online[job.step] = {not is_local for is_local in asked}
    assert went_online == {"download": set(), "fetch_model": {True}, "prepare": {False}}
    rules = (ROOT / "workflow/rules/data.smk").read_text().split("\nrule ")
    assert {rule.partition(":")[0] for rule in rules if "localrule" in rule} == {"download", "fetch_model"}


@pytest.mark.parametrize(
    ("mode", "pooled", "earlier"),
    [
        ("max", lambda states: states.max(0), lambda states: states.mean(0)),
        ("lasttoken", lambda states: states[-1], lambda states: states.mean(0)),
        ("cls", lambda states: states[0], lambda states: states[0]),
    ],
)
def test_an_encoder_keeps_its_pooling_layers_and_prompt_but_an_old_model_its_own(
    network, mode, pooled, earlier
):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    layer = Dense(8, 3)
    modules = [Transformer("tiny"), Pooling(8, mode), layer]
    SentenceTransformer(modules=modules, prompts={"p": "the "}, default_prompt_name="p").save("whole")
    weights, bias = (part.detach().numpy() for part in (layer.linear.weight, layer.linear.bias))
    encoder = sentences.pinned("whole")
    published = np.tanh(weights @ pooled(network(f"the {TEXTS[2]}")) + bias)
    assert_allclose(sentences.embed(encoder, [TEXTS])[2], unit(published), atol=1e-5)
    assert_allclose(
        sentences.embed(encoder, [TEXTS], as_published=False)[2], unit(earlier(network(TEXTS[2]))), atol=1e-5
    )
