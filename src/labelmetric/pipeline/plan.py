"""From a config to jobs. Each output is named by a digest of its spec, its inputs and its code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from labelmetric._utils.classes import class_paths, locate, telling_params
from labelmetric._utils.cost import Shape
from labelmetric._utils.digests import PACKAGE, code_digest, digest, library_versions, slug
from labelmetric._utils.files import checksum, sha256
from labelmetric._utils.notes import read_note
from labelmetric.datasets.formats import readers_for
from labelmetric.errors import InputError, nearest_name
from labelmetric.evaluation.exchange import read_folds
from labelmetric.evaluation.registry import LABEL_MEASURES, REGRESSION_MEASURES, describe
from labelmetric.papers import read_cells, read_paper
from labelmetric.pipeline import cost, specs
from labelmetric.pipeline.availability import Source, find_source
from labelmetric.pipeline.layout import study_layout
from labelmetric.pipeline.locations import STORE
from labelmetric.pipeline.schema import Config, Method, Pair, Study
from labelmetric.pipeline.steps import call
from labelmetric.pipeline.studies import Variant, resolved, study_datasets, variants

DEFAULT_NEIGHBORS = 10
THUMBNAIL_SIZE = 64


@dataclass
class Job:
    step: str  # a module of labelmetric.pipeline.steps
    title: str
    spec: specs.Spec
    inputs: dict[str, Any] = field(default_factory=dict)  # paths, or lists of them, by name
    seconds: float = 1.0
    megabytes: float = cost.START_MEGABYTES
    gpu: bool = False
    unkeyed: specs.Spec = field(default_factory=specs.Spec)

    def run_here(self, output: Path) -> None:
        """Without Snakemake, in this process."""
        words = {name: [paths] if isinstance(paths, str) else paths for name, paths in self.inputs.items()}
        words |= {name: [self.unkeyed.canonical()] for name in ("skip", "sources")}
        words |= zip(("first", "last"), ([number] for number in output.stem.split("-")[1:]), strict=False)
        call(self.step, words | {"spec": [self.spec.canonical()], "output": [str(output)]})


def estimator(method: Method, for_tuning: bool = False) -> specs.Estimator:
    """What a step needs to know of a method. How it is shown stays out, as that changes no result."""
    search = method.model_dump(include={"tune", "tuning", "fallback_may_win"}) if method.tune else {}
    return specs.Estimator(class_path=method.class_path, params=telling_params(method, for_tuning), **search)


def _limits(*methods: Method) -> specs.Limits:
    rows, labels = (
        [getattr(method, f"skip_from_{size}") for method in methods] for size in ("rows", "labels")
    )
    return specs.Limits(
        rows=min(filter(None, rows), default=None), labels=min(filter(None, labels), default=None)
    )


def _votes(classifier: Method) -> bool:
    return classifier.votes and not classifier.tune


def _code(methods: Iterable[specs.Estimator | None], functions: Iterable[str]) -> list[str]:
    paths = [
        path for one in methods if one for path in (one.class_path, *class_paths([one.params, one.tune]))
    ]
    return [code_digest(*locate(path)) for path in dict.fromkeys([*paths, *functions]) if path]


class Plan:
    """Every job of a run, by its output. Making it changes nothing: `download` is a job like the others."""

    def __init__(self, config: Config, download: bool = False) -> None:
        self.config = config
        self.jobs: dict[str, Job] = {}
        self.sources: dict[str, Source] = {}
        self.receipts: dict[str, str] = {}
        self.data: dict[str, dict[str, str]] = {}  # the prepared data and the folds of each available set
        self._studies: dict[str, str] = {}
        self._own_folds: dict[str, int] = {}
        self.study_folders = {name: self.study(name) for name in config.studies}
        dumped = config.model_dump(by_alias=True, exclude={"mirror", "offline", "strict", "threads"})
        spec = specs.ReportSpec(config=dumped, datasets=list(self.sources))
        inputs = {"studies": list(self.study_folders.values()), "receipts": list(self.receipts.values())}
        job = Job("summarise", "write the report", spec, inputs, seconds=2)
        self.report_folder = self._add("reports/{}", job, sha256(PACKAGE / "report" / "report.html.j2"))

    def study(self, name: str) -> str:
        """The folder of a study's tables, also if it is not among those to run."""
        if name not in self._studies:
            study = resolved(self.config, name)
            shares = [self._scores(name, study, dataset) for dataset in study_datasets(study)]
            inputs = {
                "scores": [path for _, paths in shares for path in paths],
                "sweeps": self._sweeps(study),
            }
            spec = specs.TablesSpec(
                layout=study_layout(self.config, name), cells=[cells for cells, _ in shares]
            )
            job = Job("tables", f"write the tables of {name}", spec, inputs, 15, 800)
            papers = [digest(read_cells(study.paper))] if study.paper else []
            papers += [
                sha256(path) for path in sorted(PACKAGE.glob("papers/*/*.[cy]*")) if path.suffix != ".pyc"
            ]
            self._studies[name] = self._add(f"studies/{name}-{{}}", job, papers)
        return self._studies[name]

    def pair(self, name: str, dataset: str, pair: Pair) -> str:
        """The folder with one pair's scores, which needs no other pair's fits."""
        study = resolved(self.config, name)
        known = [
            "/".join((one, *key))
            for one in study_datasets(study)
            for key in variants(self.config, study, one)
        ]
        if (asked := "/".join((dataset, *pair))) not in known:
            raise InputError(f"The study {name} has no pair {asked}; {nearest_name(asked, known)}")
        cells, paths = self._scores(name, study, dataset, pair)
        return self._add(
            f"pairs/{slug(dataset)}-{{}}", Job("pair", f"write {asked}", cells, {"scores": paths})
        )

    def _key(self, job: Job, *also_depends_on: Any) -> str:
        code = code_digest(f"labelmetric.pipeline.steps.{job.step}", "run") if job.inputs else None
        return digest(job.spec.canonical(), job.inputs, code, also_depends_on)

    def _add(self, name: str, job: Job, *also_depends_on: Any) -> str:
        output = f"{STORE}/{name.format(self._key(job, *also_depends_on))}"
        self.jobs[output] = job
        return output

    def _shape(self, name: str) -> Shape:
        dataset = self.config.datasets[name]
        return Shape(*dataset.shape) if dataset.shape else cost.guessed_shape(self.sources[name].size)

    def _n_folds(self, name: str) -> int:
        if (dataset := self.config.datasets[name]).folds and name not in self._own_folds:
            self._own_folds[name] = len(read_folds(Path(dataset.folds or "")))
        return self._own_folds.get(
            name, 1 if dataset.split == "predefined" else self.config.folds * self.config.repeats
        )

    def _measures(self, study: Study, dataset: str) -> dict[str, str]:
        """What is scored, with the functions. Readings are many, so they get only their papers' measures."""
        if self.config.datasets[dataset].regression:
            return dict.fromkeys(REGRESSION_MEASURES, "")
        papers = [resolved(self.config, name).paper for name in study.readings_of] or [study.paper]
        names = [*(() if study.readings_of else LABEL_MEASURES), *study.measures, study.tune_by]
        names += [name for paper in papers for name in read_paper(paper).measures]
        return {name: function for name in names if (function := describe(name).function)}

    def _is_available(self, name: str) -> bool:
        """Lays out a data set's jobs, the first time that it is asked for."""
        if name not in self.sources:
            self.sources[name] = find_source(self.config, name)
            if not self.sources[name].unavailable:
                self.data[name] = self._data(name, self.sources[name])
        return name in self.data

    def _data(self, name: str, source: Source) -> dict[str, str]:
        config, dataset, file = self.config, self.config.datasets[name], f"{slug(name)}-{{}}.npz"
        job = Job("download", f"download {name}", source.spec, unkeyed=source.sources)
        self.receipts[name], memory = self._add(f"sources/{file}", job), cost.megabytes(self._shape(name))
        if dataset.images:
            data = self._images(name, "thumbnails", THUMBNAIL_SIZE)
        else:
            spec = specs.PrepareSpec(**dataset.model_dump(include=set(specs.PrepareSpec.model_fields)))
            job = Job("prepare", f"prepare {name}", spec, {"receipt": self.receipts[name]})
            job.seconds, job.megabytes = 2 + source.size / 5e6, memory + source.size / 1e5
            files = [*source.spec.files, *([source.spec.embedded.file] if source.spec.embedded else [])]
            data = self._add(f"prepared/{file}", job, [code_digest(*reader) for reader in readers_for(files)])
        split = specs.SplitSpec(
            dataset=name, n_folds=config.folds, **config.model_dump(include={"seed", "stratify", "repeats"})
        )
        if dataset.folds and self._n_folds(name):
            own = dataset.folds, checksum(Path(dataset.folds))
            split = specs.SplitSpec(dataset=name, n_folds=self._n_folds(name), seed=0, file=own)
        folds = self._add(f"folds/{file}", Job("split", f"split {name}", split, {"data": data}, 1, memory))
        return {"data": data, "folds": folds}

    def _images(self, name: str, form: str, size: int | None, backbone: str | None = None) -> str:
        spec = specs.ImageSpec(
            labels=self.config.datasets[name].labels, form=form, size=size, backbone=backbone
        )
        job = Job("prepare_images", f"prepare the {form} of {name}", spec, {"receipt": self.receipts[name]})
        rows = self._shape(name).rows
        job.seconds, job.megabytes = (
            2 + rows * (0.06 if backbone else 0.004),
            1200 + rows * (size or 0) ** 2 / 1e5,
        )
        weights = checksum(Path(backbone)) if backbone and Path(backbone).is_dir() else None
        return self._add(f"images/{slug(name)}/{form}-{{}}.npz", job, weights)

    def preprocessing(self, name: str) -> dict[str, Any]:
        dataset = self.config.datasets[name]
        return {"scale": dataset.scale or self.config.scale, "max_features": dataset.max_features}

    def _fold_spec(self, name: str, learner: Method) -> dict[str, Any]:
        return {
            "dataset": name,
            "seed": self.config.seed,
            "preprocessing": self.preprocessing(name),
            "learner": estimator(learner),
        }

    def _fits(self, dataset: str, variant: Variant) -> tuple[list[str], int]:
        """A pair's files, and its position in them. All voting classifiers share a learner's job."""
        config, study, (name, own_name) = self.config, variant.study, variant.pair
        learner, classifier, shape = variant.learner, variant.classifier, self._shape(dataset)
        if classifier.predictions:
            return [self._received(dataset, own_name, classifier.predictions)], 0
        fields, inputs = self._fold_spec(dataset, learner), dict(self.data[dataset])
        group, limits = {own_name: classifier}, _limits(learner)
        if not _votes(classifier):
            name, limits = f"{name}+{own_name}", _limits(learner, classifier)
        elif learner.tune:  # under the study's own votes: another reading of a vote only rescores
            others = [one for one in variants(config, study, dataset).values() if one.pair[0] == name]
            group = {one.pair[1]: one.classifier for one in others if _votes(one.classifier)}
        if _votes(classifier):
            k = max(DEFAULT_NEIGHBORS, *(method.params.get("n_neighbors", 0) for method in group.values()))
            fields["neighbors"], group = (k, config.search), group if learner.tune else {}
        merit, by_precision = describe(study.tune_by), study.tune_by == "average_precision"
        judges = {
            key: estimator(method, for_tuning=_votes(method) and by_precision)
            for key, method in group.items()
        }
        fields["classifiers"] = [
            one for _, one in sorted({one.canonical(): one for one in judges.values()}.items())
        ]
        if learner.tune or classifier.tune:
            fields["inner_folds"] = config.inner_folds
            if not by_precision:
                fields["tune_by"] = study.tune_by, merit.function, merit.higher_is_better
        if form := learner.input or classifier.input:
            size, backbone = study.image_size if form != "bags" else None, study.backbone
            inputs["data"] = self._images(dataset, form, size, backbone if form == "backbone" else None)
            fields |= {"preprocessing": None, "keeps_embedding": bool(learner.input)}
            shape = shape._replace(features=3 * study.image_size**2 if form == "pixels" else 500)
        spec, on_gpu = specs.FitSpec(**fields), study.gpu and form == "pixels"
        needs, is_skipped = cost.fold_cost(spec, shape), limits.exclude(shape.rows, shape.labels)
        seconds = 0 if is_skipped else needs.seconds / (cost.GPU_SPEEDUP if on_gpu else 1)
        job = Job(
            "fit",
            name,
            spec,
            inputs,
            0,
            cost.megabytes(shape) if is_skipped else needs.megabytes,
            on_gpu,
            limits,
        )
        libraries = library_versions() | (library_versions("torch") if form == "pixels" else {})
        key = self._key(
            job, _code([spec.learner, *spec.classifiers], [merit.function] if spec.tune_by else []), libraries
        )
        folder, outputs = f"{STORE}/fits/{slug(dataset)}/{slug(name)}-{key}", []
        for folds in cost.fold_batches(self._n_folds(dataset), seconds, _stored_batches(folder)):
            span, total = f"{folds[0]}-{folds[-1]}", cost.START_SECONDS + seconds * len(folds)
            outputs.append(f"{folder}/folds-{span}.npz")
            self.jobs[outputs[-1]] = replace(
                job, title=f"fit {name} on {dataset}, folds {span}", seconds=total
            )
        return outputs, spec.classifiers.index(judges[own_name]) if judges else 0

    def _received(self, dataset: str, name: str, pattern: str) -> str:
        """Predictions from elsewhere, which count by their content. A file that is absent fails its fold."""
        paths = [
            pattern.replace("{dataset}", slug(dataset)).replace("{fold}", str(fold))
            for fold in range(self._n_folds(dataset))
        ]
        if len(set(paths)) < len(paths):
            raise InputError(
                f"config, classifiers.{name}.predictions: needs {{fold}}, as each fold has a file."
            )
        spec = specs.ReceiveSpec(
            files=[(path, sha256(Path(path)) if Path(path).is_file() else "") for path in paths]
        )
        job = Job("receive", f"read the predictions of {name} on {dataset}", spec, self.data[dataset], 3)
        job.megabytes = 2 * cost.megabytes(self._shape(dataset))
        return self._add(f"received/{slug(dataset)}/{slug(name)}-{{}}/folds.npz", job)

    def _scores(
        self, name: str, study: Study, dataset: str, only: Pair | None = None
    ) -> tuple[specs.Cells, list[str]]:
        wanted = {
            key: one for key, one in variants(self.config, study, dataset).items() if only in (None, key)
        }
        measures = self._measures(study, dataset)
        cells = specs.Cells(
            dataset=dataset, pairs=list(wanted), n_folds=self._n_folds(dataset), measures=list(measures)
        )
        if not self._is_available(dataset):
            return cells, []
        pairs, fits, shape = [], list[str](), self._shape(dataset)
        for (learner, classifier), variant in wanted.items():
            paths, position = self._fits(dataset, variant)
            fits += [path for path in paths if path not in fits]
            pairs.append(
                specs.Scored(
                    learner=learner,
                    classifier=classifier,
                    voter=estimator(variant.classifier) if _votes(variant.classifier) else None,
                    ties=variant.ties,
                    limits=_limits(variant.learner, variant.classifier),
                    fits=Path(paths[0]).parent.name,
                    position=position,
                )
            )
        convention = study.convention or self.config.convention
        spec = specs.ScoreSpec(
            dataset=dataset,
            pairs=pairs,
            convention=convention,
            measures=measures,
            with_alternatives=bool(study.paper),
        )
        job = Job("classify", f"classify {dataset} for {name}", spec, self.data[dataset] | {"fits": fits})
        job.seconds = cost.START_SECONDS + len(pairs) * (0.1 + 1.5e-7 * shape.rows * shape.labels)
        job.megabytes = cost.megabytes(shape)
        path = self._add(
            f"scores/{name}/{slug(dataset)}-{{}}.npz",
            job,
            _code([pair.voter for pair in pairs], measures.values()),
        )
        return cells.model_copy(update={"scores": Path(path).name}), [path]

    def _sweeps(self, study: Study) -> list[str]:
        outputs = []
        for dataset in filter(self._is_available, study_datasets(study)):
            swept, shape = variants(self.config, study, dataset, swept=True), self._shape(dataset)
            for label, variant in {label: variant for (label, _), variant in swept.items()}.items():
                assert variant.study.sweep
                pairs = [
                    specs.Scored(
                        learner=label, classifier=key[1], voter=estimator(one.classifier), ties=one.ties
                    )
                    for key, one in swept.items()
                    if key[0] == label
                ]
                spec = specs.SweepSpec(
                    **self._fold_spec(dataset, variant.learner.model_copy(update={"tune": {}})),
                    values=variant.study.sweep.values,
                    of_classifier=bool(variant.study.sweep.classifier),
                    measures={
                        name: describe(name).function
                        for name in ("average_precision", *study.measures)
                        if name in self._measures(study, dataset)
                    },
                    pairs=pairs,
                    convention=study.convention or self.config.convention,
                )
                needs, n_fits = cost.method_cost(spec.learner, shape), sum(map(len, spec.values.values()))
                job = Job("sweep", f"sweep {label} on {dataset}", spec, self.data[dataset])
                job.seconds = cost.START_SECONDS + self._n_folds(dataset) * n_fits * needs.seconds
                job.megabytes = cost.megabytes(shape) + needs.megabytes
                code = _code([spec.learner, *(pair.voter for pair in pairs)], spec.measures.values())
                outputs.append(self._add(f"sweeps/{slug(dataset)}-{{}}.npz", job, code, library_versions()))
        return outputs


def _stored_batches(folder: str) -> list[range]:
    paths = [path for path in Path(folder).glob("folds-*.npz") if not read_note(path, only_alone=True)]
    spans = [re.fullmatch(r"folds-(\d+)-(\d+)", path.stem) for path in paths]
    return [range(int(span[1]), int(span[2]) + 1) for span in spans if span]
