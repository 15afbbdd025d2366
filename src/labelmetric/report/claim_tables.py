"""The papers' claims and our own, under the default reading and the others."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from labelmetric.evaluation.claims import Claim, Evidence, Finding
from labelmetric.evaluation.readings import Option, Reading, combinations
from labelmetric.report.study import USUAL, Results
from labelmetric.report.table import ResultTable

FIGURES = {
    "wins": "share of cases won",
    "losses": "share of cases lost",
    "wins_of_decided": "wins / (wins + losses)",
    "first_places": "share of first places",
    "lead_in_first_places": "lead in first places",
    "extra_wins": "gain in the share of cases won",
    "influence": "share of curves that vary",
}
CASES = (
    "Counts are win/tie/loss by the {test} at 0.05, over data sets, measures and classifiers. "
    "The paper's figures also cover data sets that may not have run here."
)
OUTCOMES = (
    "The last column counts the readings under which the claim holds. Readings with the same outcome count "
    "once, and the share is no probability."
)
TOO_LITTLE = "too little ran to judge"


class Verdict(NamedTuple):
    """A claim, with what each reading finds for it."""

    name: str
    claim: Claim
    findings: dict[Reading, Finding]  # the default first

    @property
    def default(self) -> Finding:
        return next(iter(self.findings.values()))

    @property
    def rule(self) -> str:
        claim = self.claim
        bound = (
            f"at least {claim.at_least:g}" if np.isfinite(claim.at_least) else f"at most {claim.at_most:g}"
        )
        return f"{FIGURES[claim.figure]} {bound}"

    def under(self, option: Option) -> list[Finding]:
        """The readings that take this option, the one that takes no other first."""
        return [finding for reading, finding in self.findings.items() if option in reading.options]

    def options(self) -> list[Option]:
        """Those that change a method of the claim."""
        taken = dict.fromkeys(option for reading in self.findings for option in reading.options)
        return [option for option in taken if _touches(option, self.claim)]

    def strongest_choice(self) -> str:
        """The choice whose options, each taken alone, spread the figure most."""
        figures: dict[str, list[float]] = {}
        for option in self.options():
            figures.setdefault(option.choice, [self.default.figure]).append(self.under(option)[0].figure)
        spans = {choice: np.ptp(found) for choice, found in figures.items() if np.ptp(found)}
        return max(spans, key=lambda choice: spans[choice], default="none")

    def reach(self) -> str:
        """Under which of the readings the claim holds: all, some or none."""
        if not self.default.enough:
            return TOO_LITTLE
        holds = [finding.holds for finding in self.findings.values()]
        if all(holds):
            return "all"
        return "some" if any(holds) else "none"


def _touches(option: Option, claim: Claim) -> bool:
    return any(option.changes(pair) for group in claim.groups() for pair in group)


def verdicts(results: Results) -> list[Verdict]:
    found = []
    for varied in results.layout.varied:
        paper = results.layout.described(varied.paper)
        measures = list(paper.measures or varied.measures or USUAL)
        evidence = Evidence(results.table, results.sweep, measures, results.correction)
        readings = combinations(varied.options, varied.study)
        for name, claim in (paper.claims | varied.claims).items():
            if findings := _findings(evidence, claim, readings, varied.datasets):
                found.append(Verdict(name, claim, findings))
    return found


def _findings(
    evidence: Evidence, claim: Claim, readings: list[Reading], datasets: list[str]
) -> dict[Reading, Finding]:
    """Empty if the claim did not run under the default reading."""

    @cache
    def finding_under(reading: Reading) -> Finding | None:
        return evidence.finding(claim, reading, datasets)

    found = {}
    for reading in readings:
        # Without the options that leave the claim's methods alone, many readings are the same.
        relevant = tuple(option for option in reading.options if _touches(option, claim))
        if finding := finding_under(Reading(relevant, reading.study)):
            found[reading] = finding
    return found if readings[0] in found else {}


def claim_frame(found: list[Verdict]) -> pd.DataFrame:
    rows = []
    for name, claim, findings in found:
        for reading, finding in findings.items():
            holds, enough = str(finding.holds).lower(), str(finding.enough).lower()
            rows.append((name, reading.name, claim.published, finding.text, holds, finding.cases, enough))
    return pd.DataFrame(rows, columns=["claim", "reading", "published", "ours", "holds", "cases", "enough"])


def answer(finding: Finding) -> str:
    if not finding.enough:
        return TOO_LITTLE
    return "yes" if finding.holds else "no"


def _span(findings: list[Finding]) -> list[str]:
    """The range of the figure, and in how many of the distinct outcomes the claim holds."""
    figures = [one.figure for one in findings]
    outcomes = {(one.text, one.holds) for one in findings}
    return [
        f"{min(figures):.2f} to {max(figures):.2f}",
        f"{sum(holds for _, holds in outcomes)}/{len(outcomes)}",
    ]


def claim_table(found: list[Verdict], test: str) -> ResultTable:
    rows = []
    for one in found:
        ours = [one.default.text, f"{one.default.figure:.2f}", answer(one.default)]
        rows.append([one.claim.text, one.rule, one.claim.published, *ours])
    note = f"{CASES.format(test=test)} These are the default settings; a study of readings tries others."
    header = ["Claim", "Holds with", "Paper", "Ours", "Figure", "Holds"]
    return ResultTable("claims", "Claims, under the default reading", header, rows, note, text_columns=2)


def range_table(found: list[Verdict], test: str) -> ResultTable:
    header = ["Claim", "Holds under", "Moved most by", "Holds with", "Paper", "Default", "Range", "Readings"]
    rows = []
    for one in found:
        words = [one.claim.text, one.reach(), one.strongest_choice(), one.rule]
        rows.append([*words, one.claim.published, one.default.text, *_span(list(one.findings.values()))])
    note = f"{CASES.format(test=test)} {OUTCOMES}"
    return ResultTable("claims", "Claims, under every reading", header, rows, note, text_columns=4)


def option_table(verdict: Verdict) -> ResultTable:
    groups = [("", "default", list(verdict.findings.values()))]
    groups += [(option.choice, option_title(option), verdict.under(option)) for option in verdict.options()]
    rows = [
        [choice, name, found[0].text, f"{found[0].figure:.2f}", answer(found[0]), *_span(found)]
        for choice, name, found in groups
    ]
    header = ["Choice", "Option", "Alone", "Figure", "Holds", "Range with others", "Readings"]
    reach = TOO_LITTLE if verdict.reach() == TOO_LITTLE else f"holds under {verdict.reach()} of the readings"
    note = f"It holds with {verdict.rule}. Moved most by: {verdict.strongest_choice()}."
    if not verdict.claim.is_own:
        note += f" The paper: {verdict.claim.published}."
    return ResultTable(
        f"claim_{verdict.name}", f"{verdict.claim.text}: {reach}", header, rows, note, text_columns=2
    )


def option_title(option: Option) -> str:
    return f"{option.name} (found by agreement alone)" if option.by_agreement else option.name
