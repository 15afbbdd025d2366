"""Which method leads on one data set, whether it beats guessing, and which others are as good."""

from typing import NamedTuple

import numpy as np

from labelmetric.evaluation.registry import describe
from labelmetric.evaluation.significance import LEVEL, holm, paired_p_value
from labelmetric.report._words import listed
from labelmetric.report.study import Pair, Results

BASELINE = ("original", "baseline")


class Standing(NamedTuple):
    winner: Pair | None  # None if no method beats the baseline
    peers: list[Pair]  # those that the test cannot tell from the winner
    mean_of_choice: float  # on each fold, of the method that the other folds choose


def standing(results: Results, dataset: str, measure: str) -> Standing | None:
    """None if no method has a score. Of equal means, the first method's wins."""
    gains = {pair: results.table.gains(dataset, pair, measure) for pair in results.layout.main.pairs}
    methods = [pair for pair in gains if pair != BASELINE and not np.isnan(gains[pair]).all()]
    if not methods:
        return None
    methods.sort(key=lambda pair: -np.nanmean(gains[pair]))
    eligible = _beating_baseline(results, dataset, measure, methods) if BASELINE in gains else methods
    if not eligible:
        return Standing(None, [], np.nan)
    winner = eligible[0]
    peers = [
        pair for pair in methods if pair != winner and results.outcome(dataset, winner, pair, measure) == 0
    ]
    by_fold = np.array([gains[pair] for pair in methods])
    by_fold = by_fold[:, ~np.isnan(by_fold).any(axis=0)]
    chosen = (by_fold.sum(axis=1, keepdims=True) - by_fold).argmax(axis=0)
    of_choice = by_fold[chosen, np.arange(by_fold.shape[1])]
    return Standing(winner, peers, describe(measure).sign * of_choice.mean() if len(of_choice) else np.nan)


def _beating_baseline(results: Results, dataset: str, measure: str, methods: list[Pair]) -> list[Pair]:
    """By one-sided tests, with Holm's adjustment since the best of many methods is picked."""
    p_values = []
    for pair in methods:
        differences = results.differences(dataset, pair, BASELINE, measure)
        if not len(differences) or differences.mean() <= 0:
            p_values.append(1.0)
        elif len(differences) == 1:  # a fixed split allows no test
            p_values.append(0.0)
        else:
            p_values.append(paired_p_value(differences, results.overlap(dataset)) / 2)
    return [pair for pair, p_value in zip(methods, holm(p_values), strict=True) if p_value < LEVEL]


def in_words(results: Results, dataset: str, measure: str) -> str:
    layout, found, title = results.layout, standing(results, dataset, measure), describe(measure).title
    by_measure = f"By {title[0].lower()}{title[1:]}"
    if found is None:
        return "No method has a score."
    if found.winner is None:
        return f"{by_measure}, no method is shown to beat the trivial baseline on {dataset}."
    mean = results.values(dataset, found.winner, measure).mean()
    sentence = f"{by_measure}, {layout.title(found.winner)} has the best mean on {dataset}, {mean:.3f}."
    if found.peers:
        sentence += f" The test cannot tell it apart from {listed(map(layout.title, found.peers))}."
    return sentence
