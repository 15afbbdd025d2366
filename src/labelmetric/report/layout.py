"""How a study's results are to be shown."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from labelmetric.evaluation.claims import Claim
from labelmetric.evaluation.readings import Option
from labelmetric.evaluation.registry import Measure
from labelmetric.evaluation.scores import Pair
from labelmetric.papers import Cell, Paper, paper_of, read_cells, read_paper

# A method's or a data set's entry in the config, as study.json has it. A key that it lacks is unknown.
Entry = dict[str, Any]


class StudyPart(NamedTuple):
    """The main comparison of a study, or one of its extras."""

    title: str
    datasets: list[str]
    pairs: list[Pair]
    is_crossed: bool  # every learner meets every classifier

    @property
    def is_grouped(self) -> bool:
        """Whether pairs compete only with those of the same classifier, as in a cross product."""
        return self.is_crossed and len({learner for learner, _ in self.pairs}) != 1

    def groups(self) -> dict[str | None, list[Pair]]:
        """The pairs that compete with each other: by classifier, or else all together under None."""
        if not self.is_grouped:
            return {None: self.pairs}
        classifiers = dict.fromkeys(classifier for _, classifier in self.pairs)
        return {name: [pair for pair in self.pairs if pair[1] == name] for name in classifiers}

    def columns(self) -> list[Pair]:
        return [pair for group in self.groups().values() for pair in group]


class Varied(NamedTuple):
    """A study whose claims are tested, and the other readings to test them under."""

    study: str  # empty for the layout's own
    paper: str | None
    datasets: list[str]
    options: list[Option]
    infer_on: list[str]
    claims: dict[str, Claim]  # the study's own; its paper has more
    measures: list[str]  # the study's own choice, if any


@dataclass
class Layout:
    name: str
    paper: str | None  # a built-in one, or a key of `own_papers`
    caveat: str  # goes under every table
    convention: str
    main: StudyPart
    extras: dict[str, StudyPart]
    focus: list[str]  # see `in_focus`
    retrieval: bool
    against_best_published: bool
    datasets: dict[str, Entry]
    learners: dict[str, Entry]
    classifiers: dict[str, Entry]
    convergence: list[str] = field(default_factory=list)  # the learners whose steps are drawn
    varied: list[Varied] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)  # those to show, if the study chooses
    own_measures: dict[str, Measure] = field(default_factory=dict)
    own_papers: dict[str, list[Cell]] = field(default_factory=dict)  # by the name of the user's file
    protocol: dict[str, Any] = field(default_factory=dict)  # the settings that all its scores share
    order: list[str] = field(default_factory=list)  # of its data sets, before `only` narrowed them
    own_code: dict[str, str] = field(default_factory=dict)  # a digest for "learner mine", and so on
    plain_t_test: bool = False  # the papers' test, which takes the folds for independent
    transposed: bool = False  # whether a table gives each method a row, in place of a column
    reused_pairs: dict[str, list[Pair]] = field(default_factory=dict)  # by the stored study that ran them

    def in_focus(self) -> list[str]:
        """The methods that are tested against the others: by default the first learned distance."""
        if self.focus:
            return self.focus
        learned = [learner for learner, _ in self.main.pairs if learner != "original"]
        classifiers = [classifier for _, classifier in self.main.pairs]
        return (learned or classifiers)[:1]

    def first_in_focus(self, pairs: Collection[Pair]) -> Pair | None:
        return next((pair for name in self.in_focus() for pair in pairs if name in pair), None)

    def described(self, paper: str | None) -> Paper:
        return paper_of(self.own_papers[paper]) if paper in self.own_papers else read_paper(paper)

    def cells(self, paper: str | None) -> list[Cell]:
        if paper is None:
            return []
        return self.own_papers[paper] if paper in self.own_papers else read_cells(paper)

    def latex_titles(self) -> dict[str, str | None]:
        methods = [*self.learners.values(), *self.classifiers.values()]
        return {method["title"]: method.get("latex") for method in methods}

    def title(self, pair: Pair, part: StudyPart | None = None) -> str:
        """kNN-COMMU, as the papers write it. Among listed pairs, the original distance goes unsaid."""
        learner, classifier = self.learner_title(pair[0]), self.classifier_title(pair[1])
        return classifier if _is_classifier_alone(pair, part or self.main) else f"{classifier}-{learner}"

    def short_title(self, pair: Pair, part: StudyPart) -> str:
        """Enough to tell a pair from the others in its group."""
        return self.learner_title(pair[0]) if part.is_grouped else self.title(pair, part)

    def learner_title(self, name: str) -> str:
        return self.learners.get(name, {}).get("title", name)

    def classifier_title(self, name: str) -> str:
        return self.classifiers.get(name, {}).get("title", name)

    def color(self, pair: Pair, part: StudyPart) -> str:
        learner, classifier = pair
        method = self.classifiers[classifier] if _is_classifier_alone(pair, part) else self.learners[learner]
        return method["color"]


def _is_classifier_alone(pair: Pair, part: StudyPart) -> bool:
    return pair[0] == "original" and not part.is_grouped
