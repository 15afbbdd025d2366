import csv
import io
import shutil
import subprocess
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from labelmetric.evaluation.scores import SCORE_COLUMNS
from labelmetric.evaluation.significance import Overlap, friedman, holm, paired_p_value, places, wilcoxon
from labelmetric.report import _gains, comparison, rank_figures, significance_tables
from labelmetric.report._over_datasets import over_datasets_table
from labelmetric.report.canvas import Picture, panels, styled
from labelmetric.report.layout import Layout, StudyPart
from labelmetric.report.overview import overview_table
from labelmetric.report.published import cell_frame, published_cells, published_significance
from labelmetric.report.score_tables import measure_tables
from labelmetric.report.standing import BASELINE, standing
from labelmetric.report.study import Results
from labelmetric.report.table import ResultTable

A, B = np.random.default_rng(0).normal(size=(2, 10))
AWKWARD = ["=SUM(A1)", "[x] a_b & 5% #1 $ {~^} \\input", "<b>|*bold*", "Größe 名", "-2+3", "@x"]


def test_paired_test_equals_scipy():
    assert paired_p_value(A - B) == pytest.approx(stats.ttest_rel(A, B).pvalue)
    assert (paired_p_value(np.zeros(10)), paired_p_value(np.full(10, 0.25))) == (1, 0)


def test_corrected_test_shrinks_t_as_nadeau_and_bengio_do():
    t = stats.ttest_rel(A, B).statistic * np.sqrt((1 / 10) / (1 / 10 + 100 / 900))
    assert paired_p_value(A - B, Overlap(1 / 9)) == pytest.approx(2 * stats.t.sf(abs(t), 9))


def test_holm():
    assert_allclose(holm([0.01, 0.04, 0.03, 0.005, 0.9]), [0.04, 0.09, 0.09, 0.025, 0.9])


def test_friedman_equals_scipy_and_demsars_critical_difference():
    losses = np.random.default_rng(0).integers(0, 5, (14, 4)).astype(float)
    found = friedman(losses)
    assert found.p_value == pytest.approx(stats.friedmanchisquare(*losses.T).pvalue)
    assert_allclose(found.mean_ranks, pd.DataFrame(losses).rank(axis=1).mean())
    assert found.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)


def test_equals_share_the_better_place_and_a_method_that_did_not_run_is_last():
    assert places([[0.5, 0.5, 0.2], [-np.inf, -0.3, -0.1]]).tolist() == [[1, 1, 3], [3, 2, 1]]


def results_of(values, paper=None):
    """`values` has the folds' ranking losses by data set and learner; None is a failure."""
    rows = [
        (*key, "knn", fold, "ranking_loss", value, "failed" if value is None else "ok")
        for key, folds in values.items()
        for fold, value in enumerate(folds)
    ]
    datasets = list(dict.fromkeys(dataset for dataset, _ in values))
    part = StudyPart(
        "t", datasets, list(dict.fromkeys((learner, "knn") for _, learner in values)), is_crossed=True
    )
    layout = Layout("t", paper, "", "paper", part, {}, ["a"], False, False, {}, {}, {}, plain_t_test=True)
    return Results(layout, pd.DataFrame(rows, columns=SCORE_COLUMNS).astype({"value": float}))


def test_wins_follow_the_measures_direction_and_a_single_split_is_not_tested():
    folds = {
        "won": (A - 9, B),
        "same": (A, A),
        "noise": (A, A[::-1]),
        "lost": (A + 9, B),
        "won too": (A - 9, B),
        "split": ([0], [1]),
    }
    results = results_of(
        {
            (name, learner): values
            for name, both in folds.items()
            for learner, values in zip("ab", both, strict=True)
        }
    )
    assert significance_tables.significance_table(results, corrected=False).rows[0] == [
        "Ranking loss",
        "2/2/1",
    ]


def test_the_best_is_bold_and_the_convention_is_printed():
    (table,) = measure_tables(results_of({("d", "a"): [0.3, 0.5], ("d", "b"): [0.1, 0.3]}))
    assert "| 0.400 ± 0.141 | **0.200 ± 0.141** |" in table.markdown()
    assert "Convention 'paper'" in table.note


@pytest.mark.parametrize(
    ("measure", "mean", "std", "ours", "expected"),
    [
        ("micro_f1", 0.5, 0.03, 0.56, "match"),
        ("micro_f1", 0.5, 0.03, 0.57, "better"),
        ("micro_f1", 0.5, 0, 0.48, "match"),
        ("micro_f1", 0.04, 0, 0.025, "worse"),
        ("coverage", 0.5, 0, 0.4, "better"),
        ("coverage", 0.5, 0, np.nan, "not_run"),
    ],
)
def test_verdict(measure, mean, std, ours, expected):
    assert comparison.verdict(measure, ours - mean, comparison.tolerance(mean, std)) == expected


def test_a_hint_names_only_a_convention_that_would_match():
    key = {"dataset": "d", "learner": "a", "classifier": "knn"}
    cells = pd.DataFrame(
        [
            key | {"measure": name, "published_mean": 0.4, "published_std": 0, "verdict": "worse"}
            for name in ("macro_f1", "micro_f1")
        ]
    )
    others = pd.DataFrame(
        [
            key | {"alternative": name, "macro_f1": value, "micro_f1": 0.1}
            for name, value in (("near", 0.41), ("far", 0.3))
        ]
    )
    assert list(comparison.hints(cells, others)) == ["near gives 0.410", ""]


def test_published_tables_are_whole():
    cells = published_cells("commu").set_index(["dataset", "learner", "classifier", "measure"])
    assert list(cells.loc["genbase", "lm", "knn", "ranking_loss"])[:2] == [0.146, 0.071]
    missing = cells["mean"].unstack(["learner", "classifier"]).isna()
    assert {learner for learner, _ in missing.columns[missing.any()]} == {"nje"}  # it skips the large sets
    against_lm = [
        counts
        for (_, classifier, rival), counts in published_significance().items()
        if (classifier, rival) == ("knn", "lm")
    ]
    assert np.sum(against_lm, axis=0).tolist() == [48, 19, 8]  # the paper's own total


def test_users_text_stays_text():
    table = ResultTable("t", "t", ["name", "value"], [[name, "-0.5"] for name in AWKWARD])
    cells = list(csv.reader(io.StringIO(table.csv())))[1:]
    assert [row[0].removeprefix("'") for row in cells] == AWKWARD
    assert not any(row[0][0] in "=+-@" for row in cells)
    assert cells[0][1] == "-0.5"
    assert r"&lt;b&gt;\|\*bold\*" in table.markdown()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("document", ["t.tex", "paper.tex"])
def test_latex_compiles_alone_and_inside_a_paper(tmp_path, document):
    ResultTable(
        "t", AWKWARD[1], ["name", "value"], [[name, "0.1 ± 0.2 †"] for name in AWKWARD], AWKWARD[2], [(1, 0)]
    ).write(tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}\input{t}\typeout{went on}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", document],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-1500:]
    assert ("went on" in done.stdout) == (document == "paper.tex")


def test_with_repeats_the_correction_takes_the_true_ratio_and_no_more_degrees_of_freedom():
    differences = np.random.default_rng(1).normal(0.3, 1, 100)  # 10 × 10 folds
    t = differences.mean() / np.sqrt((1 / 100 + 1 / 9) * differences.var(ddof=1))
    assert paired_p_value(differences, Overlap(1 / 9, 10)) == pytest.approx(2 * stats.t.sf(abs(t), 9))
    results = results_of({("d", "a"): differences, ("d", "b"): np.zeros(100)})
    assert results.outcome("d", ("a", "knn"), ("b", "knn"), "ranking_loss") == -1  # by the plain test
    results = replace(results, statistics={"d": {"test_share": 0.1, "repeats": 10}})
    for corrected in (False, True):
        assert significance_tables.significance_table(results, corrected).rows[0][1] == "0/1/0"


def test_folds_are_paired_by_their_number():
    results = results_of({("d", "a"): [np.nan, 1, 5, 9, 13], ("d", "b"): [0, 1.1, 5.1, 9.1, np.nan]})
    assert significance_tables.significance_table(results, corrected=False).rows[0][1] == "1/0/0"


def test_the_overview_the_marks_and_a_single_split():
    folds = {
        ("d", "a"): A - 9,
        ("d", "b"): B,
        ("e", "a"): A,
        ("e", "b"): A,
        ("f", "a"): [0.5],
        ("f", "b"): [0.75],
    }
    results = replace(results_of(folds), statistics={name: {} for name in "def"})
    assert overview_table(results).rows == [["knn-a", "1.17 (1/1/0)"], ["knn-b", "1.83 (0/1/1)"]]
    (table,) = measure_tables(results)
    assert (table.marks, table.footer) == ([(0, 2, "•")], ["Mean rank", "1.17", "1.83"])
    assert table.rows[2] == ["f", "0.500", "0.750"]


def test_only_a_methods_title_becomes_the_latex_that_its_author_wrote():
    table = ResultTable("t", "$k$", ["Data set", "kNN-L2", "L2x"], [["L2", "$1$", ""]])
    latex = table.latex("my study", {"L2": r"$\ell_2$", "kNN": None})
    assert r"kNN-$\ell_2$ & L2x \\" in latex and r"L2 & \$1\$" in latex
    assert r"\caption{\$k\$}\label{tab:my-study-t}" in latex


def test_a_failed_rival_flatters_no_one():
    folds = {(name, learner): A + at for name in "def" for at, learner in enumerate(("mine", "x", "y"))}
    folds |= {("d", "x"): [None] * 10, ("e", "y"): [None] * 10}
    results = replace(results_of(folds), statistics={name: {} for name in "def"})
    table, covered = (
        overview_table(results),
        "1 of 3 data sets, and leave out d (no score for x); e (no score for y)",
    )
    assert table.rows[0] == ["knn-mine", "1.00 (4/0/0)", "1 of 3 data sets"] and not table.bold
    assert covered in table.note and covered in measure_tables(results)[0].note
    (group,) = significance_tables.rankings(results)
    results.layout.learners = {name: {"color": "#000000"} for name in ("mine", "x", "y")}
    assert covered in rank_figures.critical_differences(results, [group]).caption


def beside_the_paper(**losses):
    """Results with these ranking losses of kNN on health, and the paper's cells for those by learner."""
    results = results_of(
        {("health", name): [loss - 0.001, loss + 0.001] for name, loss in losses.items()}, "commu"
    )
    printed = {
        name: results.published["health", (name, "knn"), "ranking_loss"]
        for name in ("commu", "lm", "original")
    }
    return replace(results, statistics={"health": {}}), printed


def test_only_the_papers_methods_are_bold_and_ranked_and_a_cell_that_is_off_is_marked():
    printed = beside_the_paper(commu=0)[1]
    results = beside_the_paper(commu=printed["commu"].mean, lm=0.9, original=0.02, cosine=0.01)[0]
    (table,) = measure_tables(results)
    papers_best = min(["commu", "lm", "original"], key=lambda name: printed[name].mean)
    assert table.bold == [(0, 4), (1, table.header.index(f"knn-{papers_best}"))]
    assert (table.flags, table.added) == ([(0, 3, "▼"), (0, 4, "▲")], [5])
    assert table.footer == ["Mean rank", "ours", "2.00", "3.00", "1.00", ""] and table.quoted_footer
    assert table.spans() == [("", 0, 2), ("knn", 2, 4)] and r"\multicolumn{4}{c}{knn}" in table.latex()
    assert "▼" in table.markdown() and "▼" not in table.csv()


def test_the_placebo_and_the_gains():
    printed = beside_the_paper(commu=0)[1]
    commu, original = printed["commu"].mean, printed["original"].mean
    results = beside_the_paper(commu=commu + 0.3, original=commu)[0]
    assert _gains.placebo(results) == (1, 0, 1)
    ((rival, _, theirs, ours),) = _gains.gains(results).to_numpy()
    assert (rival, theirs, ours) == ("original", pytest.approx(original - commu), pytest.approx(-0.3))


def test_the_stricter_columns():
    ours, theirs = 0.5 + A / 50, 0.53 + B / 50
    scores = results_of({("d", "a"): ours, ("near", "a"): [0.52], ("far", "a"): [0.5201]}).scores
    cells = [
        ("d", theirs.mean(), theirs.std(ddof=1)),
        ("near", 0.5, 0.1),
        ("far", 0.5, 0.1),
        ("never", 0.5, 0.1),
    ]
    printed = cell_frame((name, "a", "knn", "ranking_loss", mean, std, "") for name, mean, std in cells)
    found = comparison.compare(scores, printed, folds=10)
    assert list(found.within_002[1:3]) == [True, False] and pd.isna(found.within_002[3])
    assert list(found.verdict[1:]) == ["match", "match", "not_run"]
    assert found.welch_p[0] == pytest.approx(stats.ttest_ind(ours, theirs, equal_var=False).pvalue)
    assert found.welch_p[1:].isna().all()  # a single split has no deviation


def test_latex_spans_both_columns_only_where_it_must():
    narrow, wide = (ResultTable("t", "t", ["x"] * n, [["0.123 ± 0.012"] * n]).latex() for n in (3, 8))
    assert r"\begin{table}" in narrow and r"\begin{table*}" in wide


def test_vocabularies_of_different_sizes_are_named_under_the_tables():
    results = replace(results_of({("d", "a"): A, ("d", "b"): B}), statistics={"d": {"has_text": True}})
    results.layout.datasets = {"d": {"max_features": None}}
    results.layout.learners = {"a": {"most_terms": 5000}, "b": {"most_terms": 200_000}}
    results.layout.classifiers = {"knn": {"most_terms": 200_000}}
    assert "5,000 for knn-a; 200,000 for knn-b" in results.vocabulary_note()
    results.layout.datasets = {"d": {"max_features": 1000}}
    assert results.vocabulary_note() == ""


def test_a_table_has_a_number_only_if_it_is_given_one():
    numbered, plain = (
        ResultTable("t", "Times", ["x"], number=9),
        ResultTable("table9_t", "Table 9. Times", ["x"]),
    )
    assert (numbered.file_name, numbered.full_title) == (plain.file_name, plain.full_title)
    assert r"\caption{Times}\label{tab:table9_t}" in numbered.latex()
    assert r"\caption{Table 9. Times}" in plain.latex()


def test_over_the_data_sets_each_counts_once_and_a_rival_with_too_few_is_not_tested():
    gains = np.linspace(0.05, 0.12, 8)
    folds = {}
    for at, gain in enumerate(gains):
        folds[f"d{at}", "a"] = [0.2, 0.4]
        folds[f"d{at}", "worse"] = [0.2, 0.4 + 2 * gain]
        folds[f"d{at}", "same"] = [0.4, 0.2]
        if at < 6:
            folds[f"d{at}", "rare"] = [0.9, 0.9]
    table = over_datasets_table(results_of(folds))
    worse, same = table.rows
    holms_p = 2 * stats.wilcoxon(gains).pvalue
    assert worse[:7] == ["Ranking loss", "knn-a", "knn-worse", "8", "8", "+0.085", f"{holms_p:.2g}"]
    assert worse[7:] == ["1.00", "0.00", "0.00"]
    assert same[2:5] + same[6:] == ["knn-same", "8", "0", "1", "0.00", "1.00", "0.00"]
    assert table.bold == [(0, table.header.index("Wilcoxon p"))]


@pytest.mark.parametrize(("n_rivals", "fewest"), [(1, 6), (2, 7), (3, 7), (5, 8), (14, 10)])
def test_a_rank_test_is_shown_only_where_a_win_on_every_data_set_would_count(n_rivals, fewest):
    def table_of(n_datasets):
        methods = {"a": 0} | {f"r{at}": 1 + at for at in range(n_rivals)}
        cells = product(range(n_datasets), methods)
        return over_datasets_table(
            results_of({(f"d{at}", name): [methods[name] * (1 + at)] * 2 for at, name in cells})
        )

    assert not table_of(fewest - 1).rows
    assert len(table_of(fewest).bold) == n_rivals


def test_an_own_study_corrects_by_the_sizes_of_its_folds():
    differences = A - A.mean() + 1.2 * A.std(ddof=1)
    results = results_of({("d", "a"): np.zeros(10), ("d", "b"): differences})
    results.layout.plain_t_test = False

    def outcome(train_share):
        sizes = {"d": {"test_share": 0.09, "train_share": train_share}}
        return replace(results, statistics=sizes).outcome("d", ("a", "knn"), ("b", "knn"), "ranking_loss")

    assert (outcome(0.91), outcome(0.45)) == (1, 0)  # t = 1.2 / √(0.1 + test / train), against 2.26


def test_no_winner_is_named_among_methods_that_guess():
    def standing_of(**lead):
        values = {("d", name): B / 20 - gain + np.roll(A, len(name)) / 100 for name, gain in lead.items()}
        results = results_of(values | {("d", "original"): B / 20})
        results.scores.loc[results.scores.learner == "original", "classifier"] = "baseline"
        results.layout.main.pairs[-1] = BASELINE
        return standing(results, "d", "ranking_loss")

    assert standing_of(a=0.001, bb=0).winner is None
    found = standing_of(a=0.2, bb=0.199, ccc=0.1)
    assert (found.winner, found.peers) == (("a", "knn"), [("bb", "knn")])
    assert found.mean_of_choice > (B / 20 - 0.2 + A / 100).mean()  # a loss, so the winner's own mean flatters


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=7))
@settings(max_examples=20, deadline=None)
def test_the_signed_rank_test_is_scipys_with_ties_and_zeros(differences):
    expected = stats.wilcoxon(differences, zero_method="zsplit").pvalue if any(differences) else 1
    assert wilcoxon(np.array(differences, float)) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")  # matplotlib warns of a missing glyph
def test_a_figure_has_any_script_and_is_the_same_each_time(tmp_path):
    for name in "ab":
        with styled():
            figure, ((axes,),) = panels(1, 1, 2, 1)
            axes.set_title("größe, цена")
            Picture(name, "", figure).write(tmp_path)
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()
