"""The config's keys and types. docs/configuration.md describes them."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from labelmetric.datasets.schema.options import OPTIONS
from labelmetric.datasets.sources.credentials import public_url
from labelmetric.errors import nearest_name
from labelmetric.evaluation.protocols import PROTOCOLS, Protocol, ProtocolName
from labelmetric.evaluation.registry import RANKING_MEASURES
from labelmetric.papers import Claim, bibliography

TIE_RULE_NAMES = ("worst", "higher_label", "lower_label")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
WORDS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}


def typed(value: Any) -> Any:
    """Numbers and booleans from their text: `--config` gives only text, and YAML takes 1e-3 for text."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, date):  # YAML made a date of some text
        return value.isoformat()
    return WORDS.get(value, value) if isinstance(value, str) else value


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: item for key, item in value.items() if item not in (None, "null")}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _known_ties(ties: str | dict[str, str] | None) -> Any:
    by_measure = {"coverage": ties} if isinstance(ties, str) else ties or {}
    for measure, rule in by_measure.items():
        if measure not in RANKING_MEASURES:
            raise ValueError(f"'{measure}' is no ranking measure; {nearest_name(measure, RANKING_MEASURES)}")
        if rule not in TIE_RULE_NAMES:
            raise ValueError(f"cannot be '{rule}'; {nearest_name(rule, TIE_RULE_NAMES)}")
    return ties


def _citable(cited: list[str]) -> list[str]:
    for key in cited:
        if not key.startswith("@") and key not in bibliography():
            raise ValueError(
                f"'{key}' is no BibTeX entry, nor a key of ours; {nearest_name(key, bibliography())}"
            )
    return cited


Names = Annotated[list[str], BeforeValidator(_listed)]
Citations = Annotated[Names, AfterValidator(_citable)]
Params = Annotated[dict[str, Any], BeforeValidator(typed)]
Grid = Annotated[
    dict[str, Annotated[list[Any], Field(min_length=1)]],
    BeforeValidator(lambda grid: _without_nulls(typed(grid))),
]
Url = Annotated[str, AfterValidator(public_url)]
Checksum = Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]
Scale = Literal["auto", "none", "standard", "minmax", "unit"]
Decision = Literal["own", "learned", "cardinality"]  # how scores become label sets
ConventionName = Literal["neutral", "paper", "strict", "sklearn", "mulan", "meka"]
Ties = Annotated[str | dict[str, str] | None, AfterValidator(_known_ties)]
LabelChoice = Annotated[int | str | list[str], Field(union_mode="left_to_right")]
Pair = tuple[str, str]


class Section(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values:
            if key not in keys:
                raise ValueError(f"unknown key '{key}'; {nearest_name(key, keys)}")
        # Since mappings merge, null is the only way to remove an entry.
        cleaned = {key: value if key == "params" else _without_nulls(value) for key, value in values.items()}
        return _without_nulls(cleaned)


class File(Section):
    url: Url | None = None
    sha256: Checksum | None = None
    git_blob: str | None = Field(None, pattern="^[0-9a-f]{40}$")
    second_url: Url | None = None
    archive_parts: tuple[str, ...] = ()


class Embedded(Section):
    file: str
    labels: LabelChoice


class NumberedImages(Section):
    """1.jpg to <count>.jpg under a URL, with the checksum of their folder."""

    url: Url
    count: int
    sha256: Checksum


class DatasetConfig(Section):
    path: Names = []
    url: Url | None = None
    sha256: Checksum | None = None
    files: dict[str, File] = {}
    folder: str | None = None
    archive: Url | None = None
    embedded: Embedded | None = None
    images: str | None = None
    numbered_images: NumberedImages | None = None
    labels: LabelChoice | None = None
    id: str | None = None
    text: Names = []
    drop: Names = []
    categories: Names = []
    lists: Names = []
    numbers: Names = []
    missing: Names = []
    untagged: Literal["keep", "drop"] | None = None
    answer: str | None = None
    group: str | None = None
    time: str | None = None
    separator: Names = []
    header: bool | list[str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    label_names: str | list[str] | None = None
    encoder: str | None = None
    regression: bool = False
    split: Literal["folds", "predefined"] = "folds"
    folds: Names = []
    drop_unlabelled: bool = False
    drop_empty: bool = False
    min_label_rows: int = Field(0, ge=0)
    max_features: int | None = Field(None, ge=1)
    scale: Scale | None = None
    shape: tuple[int, int, int] | None = None
    source_shape: tuple[int, int, int] | None = None
    domain: str = ""
    cite: Citations = []

    @model_validator(mode="after")
    def _images_take_no_table_options(self) -> Self:
        for key in (*OPTIONS, "encoder", "drop_unlabelled", "drop_empty", "min_label_rows", "max_features"):
            if self.images and getattr(self, key):
                raise ValueError(f"`{key}` is for tables, and cannot be given with `images`.")
        return self


class Settings(Section):
    params: Params = {}
    tune: Grid = {}
    tuning: Literal["grid", "coordinate"] = "grid"
    fallback_may_win: bool = True


class Method(Settings):
    """A learner or a classifier."""

    class_path: str = Field("", alias="class")
    predictions: str | None = None
    latex: str | None = None
    cite: Citations = []
    title: str | None = None
    color: str | None = Field(None, pattern="^#[0-9a-fA-F]{6}$")
    while_tuning: Params = {}
    votes: bool | None = None  # by default its class says
    decision: Decision = "own"
    input: Literal["pixels", "backbone", "bags"] | None = None
    skip_from_rows: int | None = Field(None, ge=1)
    skip_from_labels: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.class_path) == bool(self.predictions):
            raise ValueError("needs a `class`; or, for a classifier that ran elsewhere, only `predictions`.")
        return self

    @property
    def learns_threshold(self) -> bool:
        return self.decision == "learned"


class OwnMeasure(Section):
    function: str
    higher_is_better: bool
    title: str | None = None


class Comparison(Section):
    """Data sets, and the pairs of a learner and a classifier to run on them."""

    title: str | None = None
    datasets: Names
    learners: Names = []
    classifiers: Names = []
    pairs: list[Pair] = []


class Sweep(Section):
    learner: str | None = None
    classifier: str | None = None  # if given, the values are its parameters
    datasets: Names
    values: Grid


class ReadingOption(Section):
    """One way to make one choice differently from the study."""

    choice: str
    learners: dict[str, Settings] = {}
    classifiers: dict[str, Settings] = {}
    ties: Ties = None
    ties_for: Names = []
    datasets: Names = []
    evidence: str = ""
    by_agreement: bool = False


class SkipFrom(Section):
    rows: int | None = Field(None, ge=1)
    labels: int | None = Field(None, ge=1)


class Study(Comparison):
    protocol: ProtocolName | None = None
    folds: int | None = Field(None, ge=2)
    enough_held_out: int | None = Field(None, ge=1)
    decision: Decision | None = None
    skip_from: dict[str, SkipFrom] = {}  # by method
    paper: str | None = None
    measures: Names = []
    tune_by: str = "average_precision"
    caveat: str = ""
    image_size: int = Field(128, ge=8)
    backbone: str = "facebook/dinov2-small"
    gpu: bool = False
    params: dict[str, Params] = {}
    scale: Scale | dict[str, Scale] = {}  # for all its data sets, or by data set
    focus: Names = []
    convention: ConventionName | None = None
    ties: Ties = None
    claims: dict[str, Claim] = {}
    retrieval: bool = False
    against_best_published: bool = False
    extras: dict[str, Comparison] = {}
    sweep: Sweep | None = None
    convergence: Names = []
    readings: dict[str, ReadingOption] = {}
    infer_on: Names = []
    readings_of: Names = []


class Config(Section):
    run: Names = Field(min_length=1)
    only: Names = []
    strict: bool = False
    offline: bool = False
    mirror: Url | None = None
    seed: int = 0
    folds: int = Field(10, ge=2)
    repeats: int = Field(1, ge=1)
    stratify: bool = False
    inner_folds: int = Field(3, ge=2)
    protocol: ProtocolName = "careful"
    convention: ConventionName | None = None
    scale: Scale | None = None
    search: Literal["exact", "approximate"] = "exact"
    threads: int = Field(1, ge=1)
    partial_reports: list[int] = [5000, 19000]
    measures: dict[str, OwnMeasure] = {}
    studies: dict[str, Study]
    datasets: dict[str, DatasetConfig]
    learners: dict[str, Method]
    classifiers: dict[str, Method]
    _declared: dict[str, Study] = {}  # every study, also those that do not run
    _resolved: dict[str, Study] = {}

    def protocol_of(self, study: Study) -> Protocol:
        return PROTOCOLS[study.protocol or self.protocol]

    def convention_of(self, study: Study) -> str:
        return study.convention or self.convention or self.protocol_of(study).convention

    def scale_of(self, study: Study, dataset: str) -> str:
        own = study.scale.get(dataset) if isinstance(study.scale, dict) else study.scale
        return own or self.datasets[dataset].scale or self.scale or self.protocol_of(study).scale
