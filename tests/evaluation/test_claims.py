"""Each kind of claim, on scores whose answer is plain."""

import numpy as np
import pandas as pd
import pytest

from labelmetric.evaluation.claims import Claim, Evidence
from labelmetric.evaluation.readings import Option, Reading, combinations
from labelmetric.evaluation.scores import SCORE_COLUMNS, ScoreTable
from labelmetric.evaluation.significance import Overlap
from labelmetric.papers import Cell, read_paper
from labelmetric.report.claim_tables import TOO_LITTLE, Verdict, range_table
from labelmetric.report.layout import Layout, StudyPart, Varied
from labelmetric.report.option_tables import cause_table
from labelmetric.report.study import Results

NOISE = np.random.default_rng(0).normal(0, 0.001, 10)
LOSSES = {  # by data set: of a, of b, and of b under the option "weak"
    "d1": (0.1, 0.2, 0.2),
    "d2": (0.3, 0.2, 0.4),
    "d3": (0.3, 0.2, 0.4),
    "d4": (0.2, 0.2, 0.2),
}
WEAK, IDLE = Option("weak", "b's strength", ("b",)), Option("idle", "Another choice", ("c",))


def scores(failed=(), n_folds=10):
    rows = [
        (
            dataset,
            learner,
            "knn",
            fold,
            "coverage",
            loss + NOISE[fold],
            "failed" if (dataset, fold) in failed else "ok",
        )
        for dataset, losses in LOSSES.items()
        for learner, loss in zip(("a", "b", "b@weak"), losses, strict=True)
        for fold in range(n_folds)
    ]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS).sample(frac=1, random_state=0)


def evidence(sweep=(), **changes):
    return Evidence(ScoreTable(scores(**changes)), pd.DataFrame(sweep), ["coverage"], lambda _: Overlap())


def claim(figure, **rule):
    return Claim(text="", published="", figure=figure, learner="a", classifiers=["knn"], rivals=["b"], **rule)


@pytest.mark.parametrize(
    ("figure", "value", "text"),
    [
        ("wins", 1 / 4, "1/1/2"),
        ("losses", 2 / 4, "1/1/2"),
        ("wins_of_decided", 1 / 3, "1/1/2"),
        ("first_places", 2 / 4, "50.0%"),
        ("lead_in_first_places", -1 / 4, "50.0% against 75.0%"),
    ],
)
def test_figures(figure, value, text):
    found = evidence().finding(claim(figure, at_least=0.3), Reading(), list(LOSSES))
    assert found == (pytest.approx(value), text, value >= 0.3, 4, True)


def test_a_cell_with_a_failed_fold_is_no_evidence():
    assert evidence(failed={("d2", 4)}).finding(claim("wins"), Reading(), list(LOSSES)).text == "1/1/1"
    assert evidence().finding(claim("wins"), Reading(), ["never ran"]) is None


def test_influence_counts_the_curves_that_vary():
    sweep = [
        {"dataset": name, "learner": "a", "classifier": "knn", "parameter": "x", "setting": x, "fold": fold}
        | {"average_precision": NOISE[fold] + slope * x}
        for name, slope in (("d1", 0.01), ("d2", 0))
        for x in range(4)
        for fold in range(10)
    ]
    found = evidence(sweep).finding(claim("influence", parameter="x"), Reading(), list(LOSSES))
    assert found.text == "1 of 2 curves, by up to 0.030"


def test_a_verdict_names_its_reach_and_the_choice_that_moves_it():
    beats, found = claim("wins_of_decided", at_least=0.666), evidence()
    findings = {one: found.finding(beats, one, list(LOSSES)) for one in combinations([IDLE, WEAK], "")}
    assert {one.name: seen.text for one, seen in findings.items()} == {
        "default": "1/1/2",
        "idle": "1/1/2",
        "weak": "3/1/0",
        "idle+weak": "3/1/0",
    }
    verdict = Verdict("beats", beats, findings)
    assert (verdict.reach(), verdict.strongest_choice()) == ("some", "b's strength")
    assert (
        range_table([verdict], "test").rows[0][-1] == "1/2"
    )  # the idle option doubles the readings, not the outcomes
    assert verdict.options() == [WEAK]


@pytest.mark.parametrize(("n_folds", "n_datasets", "enough"), [(10, 3, True), (10, 2, False), (3, 4, False)])
def test_too_few_folds_or_data_sets_give_no_verdict(n_folds, n_datasets, enough):
    stated = claim("wins")
    found = evidence(n_folds=n_folds).finding(stated, Reading(), list(LOSSES)[:n_datasets])
    assert (found.cases, found.enough) == (n_datasets, enough)
    assert (Verdict("", stated, {Reading(): found}).reach() == TOO_LITTLE) != enough


def test_extra_wins_sets_the_favoured_data_sets_against_the_others():
    found = evidence().finding(claim("extra_wins", favoured=["d1", "d4"]), Reading(), list(LOSSES))
    assert (found.figure, found.text, found.enough) == (0.5, "1/1/0 against 0/0/2", True)


def test_only_an_option_with_evidence_is_a_cause():
    cells = [
        Cell(name, "b", "knn", "coverage", mean, 0, "")
        for name, mean in (("d1", 0.9), ("d2", 0.4), ("d4", 0.2))
    ]
    part = StudyPart("t", [], [], is_crossed=False)
    layout = Layout("t", None, "", "paper", part, {}, [], False, False, {}, {}, {}, own_papers={"p": cells})
    for option, counts in (
        (WEAK, ["2", "0", "1", "1"]),
        (WEAK._replace(evidence="Its code."), ["2", "1", "0", "1"]),
    ):
        table = cause_table(Results(layout, scores()), Varied("", "p", list(LOSSES), [option], [], {}, []))
        assert table.rows[0][2:] == ["1", "0"] and [row[2] for row in table.rows[1:]] == counts


def test_options_of_one_choice_or_one_learner_never_combine():
    options = [WEAK, Option("strong", WEAK.choice, ("b",)), Option("slow", "b's speed", ("b",))]
    assert {one.name for one in combinations(options, "")} == {"default", "weak", "strong", "slow"}


def test_the_papers_own_counts_satisfy_the_rules_for_its_claims():
    for name in ("commu-beats-lm", "commu-beats-nje", "commu-beats-original"):
        stated = read_paper("commu").claims[name]
        wins, _, losses = map(int, stated.published.split("/"))
        assert stated.holds_at(wins / (wins + losses)) and not stated.holds_at(0.5)


def test_a_claim_takes_the_correction_of_its_study():
    noisy = scores()
    noisy["value"] += np.random.default_rng(0).normal(0, 0.03, len(noisy))
    for overlap, counts in ((Overlap(), "1/0/2"), (Overlap(9), "0/3/0")):
        found = Evidence(ScoreTable(noisy), pd.DataFrame(), ["coverage"], lambda _, own=overlap: own)
        assert found.finding(claim("wins"), Reading(), ["d1", "d2", "d3"]).text == counts
