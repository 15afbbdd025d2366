"""Readings: ways to fill what a paper leaves unsaid, and how they combine."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

DEFAULT = "default"


class Option(NamedTuple):
    """One way to make one choice differently from the default, with the methods that it changes."""

    name: str
    choice: str
    learners: tuple[str, ...] = ()
    classifiers: tuple[str, ...] = ()
    ties: str | dict[str, str] | None = None
    datasets: tuple[str, ...] = ()  # if any, the others keep the default
    ties_for: tuple[str, ...] = ()  # if any, the other learners keep the default rule for ties
    evidence: str = ""  # for this option, apart from agreement with the published numbers
    by_agreement: bool = False  # it was found by searching for agreement, and has nothing else for it

    def __hash__(self) -> int:
        return hash(self.name)

    def changes_ties_of(self, learner: str) -> bool:
        return bool(self.ties) and (not self.ties_for or learner in self.ties_for)

    def changes_scoring_of(self, pair: tuple[str, str]) -> bool:
        return pair[1] in self.classifiers or self.changes_ties_of(pair[0])

    def changes(self, pair: tuple[str, str]) -> bool:
        return pair[0] in self.learners or self.changes_scoring_of(pair)


class Reading(NamedTuple):
    """At most one option for each choice."""

    options: tuple[Option, ...] = ()
    study: str = ""  # names the study that is varied, where several share a table of scores

    @property
    def name(self) -> str:
        return "+".join(option.name for option in self.options) or DEFAULT

    def changing(self, dataset: str, pair: tuple[str, str]) -> tuple[list[Option], list[Option]]:
        """The options that change the pair's learner, and those that change its scoring."""
        options = [option for option in self.options if not option.datasets or dataset in option.datasets]
        return (
            [option for option in options if pair[0] in option.learners],
            [option for option in options if option.changes_scoring_of(pair)],
        )

    def labels(self, dataset: str, pair: tuple[str, str]) -> tuple[str, str]:
        """The pair's names in the scores, such as commu:lm@ridge-1 and knn@unweighted+ties-worst."""
        of_learner, of_scoring = self.changing(dataset, pair)
        learner, classifier = _labelled(pair[0], of_learner), _labelled(pair[1], of_scoring)
        if self.study:
            learner = f"{self.study}:{learner}"
        return learner, classifier


def _labelled(method: str, options: Sequence[Option]) -> str:
    if not options:
        return method
    return f"{method}@{'+'.join(option.name for option in options)}"


def combinations(options: Sequence[Option], study: str) -> list[Reading]:
    """Every reading that the options' own fits give: no two of its options change one learner."""
    by_choice: dict[str, list[Option | None]] = {}
    for option in options:
        by_choice.setdefault(option.choice, [None]).append(option)  # None is the default
    readings = []
    for picked in product(*by_choice.values()):
        chosen = tuple(option for option in picked if option)
        learners = [learner for option in chosen for learner in option.learners]
        if len(learners) == len(set(learners)):
            readings.append(Reading(chosen, study))
    return sorted(readings, key=lambda reading: len(reading.options))
