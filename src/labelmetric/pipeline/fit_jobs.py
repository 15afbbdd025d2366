"""The jobs that fit or sweep a method on a data set, or take its predictions from elsewhere."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from labelmetric._utils.classes import telling_params
from labelmetric._utils.files import sha256
from labelmetric.errors import InputError
from labelmetric.evaluation.registry import describe
from labelmetric.pipeline import cost
from labelmetric.pipeline.data_jobs import DataJobs
from labelmetric.pipeline.digests import library_versions, slug
from labelmetric.pipeline.jobs import Job, code_of, code_paths
from labelmetric.pipeline.locations import STORE
from labelmetric.pipeline.notes import read_note
from labelmetric.pipeline.specs import Estimator, FitSpec, Limits, ReceiveSpec, Scored, SweepSpec
from labelmetric.settings.schema import Method, Study
from labelmetric.settings.studies import Variant, variants

DEFAULT_NEIGHBORS = 10


def estimator(method: Method, for_tuning: bool = False) -> Estimator:
    """What a step needs to know of a method. How it is shown stays out, as that changes no result."""
    search = method.model_dump(include={"tune", "tuning", "fallback_may_win"}) if method.tune else {}
    return Estimator(
        class_path=method.class_path,
        params=telling_params(method, for_tuning),
        while_tuning=method.while_tuning,
        learns_threshold=method.decision == "learned",
        **search,
    )


def scored(data: DataJobs, labels: tuple[str, str], variant: Variant) -> tuple[Scored, list[str]]:
    """How a pair is scored, and the files that it is scored from."""
    paths, position = (
        ([_received(data, variant)], 0) if variant.classifier.predictions else _fits(data, variant)
    )
    return Scored(
        learner=labels[0],
        classifier=labels[1],
        voter=estimator(variant.classifier) if _votes(variant.classifier) else None,
        ties=variant.ties,
        by_cardinality=variant.classifier.decision == "cardinality",
        limits=_limits(variant.learner, variant.classifier),
        fits=Path(paths[0]).parent.name,
        position=position,
    ), paths


def _votes(classifier: Method) -> bool:
    return classifier.votes and not classifier.tune and classifier.decision != "learned"


def _limits(*methods: Method) -> Limits:
    rows = min(filter(None, (method.skip_from_rows for method in methods)), default=None)
    labels = min(filter(None, (method.skip_from_labels for method in methods)), default=None)
    return Limits(rows=rows, labels=labels)


def _fold_fields(data: DataJobs, study: Study, learner: Method) -> dict[str, Any]:
    shared = {"dataset": data.name, "seed": data.config.seed, "preprocessing": data.preprocessing_in(study)}
    return shared | {"learner": estimator(learner.model_copy(update={"decision": "own"}))}


def _fit_spec(data: DataJobs, variant: Variant) -> tuple[FitSpec, int]:
    """The spec, and the classifier's position in it. All voting classifiers share a learner's job."""
    study, (name, own_name), learner, classifier, _ = variant
    fields, group = _fold_fields(data, study, learner), {own_name: classifier}
    if _votes(classifier):
        if learner.tune:  # by the study's own votes: another reading of a vote only rescores
            others = [one for one in variants(data.config, study, data.name).values() if one.pair[0] == name]
            group = {one.pair[1]: one.classifier for one in others if _votes(one.classifier)}
        k = max(DEFAULT_NEIGHBORS, *(method.params.get("n_neighbors", 0) for method in group.values()))
        fields["neighbors"], group = (k, data.config.search), group if learner.tune else {}
    measure, by_precision = describe(study.tune_by), study.tune_by == "average_precision"
    if learner.tune or classifier.tune or classifier.decision == "learned":
        fields |= {"inner_folds": data.config.inner_folds, "enough_held_out": study.enough_held_out}
        fields["tune_by"] = (
            None if by_precision else (study.tune_by, measure.function, measure.higher_is_better)
        )
    if learner.input or classifier.input:
        fields |= {"preprocessing": None, "keeps_embedding": bool(learner.input)}
    tuners = {key: estimator(method, _votes(method) and by_precision) for key, method in group.items()}
    ordered = [one for _, one in sorted({one.canonical(): one for one in tuners.values()}.items())]
    return FitSpec(**fields, classifiers=ordered), ordered.index(tuners[own_name]) if tuners else 0


def _fits(data: DataJobs, variant: Variant) -> tuple[list[str], int]:
    (spec, position), study, shape = _fit_spec(data, variant), variant.study, data.shape
    fitted = 1 if spec.neighbors else 2  # the learner, or its classifier too
    name, limits = "+".join(variant.pair[:fitted]), _limits(*(variant.learner, variant.classifier)[:fitted])
    job = Job("fit", name, spec, dict(data.inputs), megabytes=data.megabytes, unkeyed=limits)
    if form := variant.learner.input or variant.classifier.input:
        size = study.image_size if form != "bags" else None
        job.inputs["data"] = data.images(form, size, study.backbone if form == "backbone" else None)
        shape = shape._replace(features=3 * study.image_size**2 if form == "pixels" else 500)
    job.gpu, seconds = study.gpu and form == "pixels", 0.0
    if not limits.exclude(shape.rows, shape.labels):
        seconds, job.megabytes, _ = cost.fold_cost(spec, shape)
        seconds /= cost.GPU_SPEEDUP if job.gpu else 1
    libraries = library_versions() | (library_versions("torch") if form == "pixels" else {})
    job.code = code_paths([spec.learner, *spec.classifiers], (spec.tune_by or ())[1:2])
    key = job.key(code_of(job.code), libraries)
    folder, outputs = f"{STORE}/fits/{slug(data.name)}/{slug(name)}-{key}", []
    for folds in cost.fold_batches(data.n_folds, seconds, _stored_batches(folder)):
        span, total = f"{folds[0]}-{folds[-1]}", cost.START_SECONDS + seconds * len(folds)
        outputs.append(f"{folder}/folds-{span}.npz")
        data.jobs[outputs[-1]] = replace(job, title=f"fit {name} on {data.name}, folds {span}", seconds=total)
    return outputs, position


def _stored_batches(folder: str) -> list[range]:
    paths = [path for path in Path(folder).glob("folds-*.npz") if not read_note(path, only_alone=True)]
    spans = [re.fullmatch(r"folds-(\d+)-(\d+)", path.stem) for path in paths]
    return [range(int(span[1]), int(span[2]) + 1) for span in spans if span]


def _received(data: DataJobs, variant: Variant) -> str:
    """Predictions from elsewhere count by their content. A file that is absent fails its fold."""
    name, pattern = variant.pair[1], str(variant.classifier.predictions).replace("{dataset}", slug(data.name))
    paths = [pattern.replace("{fold}", str(fold)) for fold in range(data.n_folds)]
    if len(set(paths)) < len(paths):
        raise InputError(f"config, classifiers.{name}.predictions: needs {{fold}}, as each fold has a file.")
    spec = ReceiveSpec(files=[(path, sha256(Path(path)) if Path(path).is_file() else "") for path in paths])
    title = f"read the predictions of {name} on {data.name}"
    job = Job("receive", title, spec, data.inputs, 3, 2 * data.megabytes, files=dict(spec.files))
    return data.jobs.add(f"received/{slug(data.name)}/{slug(name)}-{{}}/folds.npz", job)


def sweeps(data: DataJobs, study: Study, measures: dict[str, str]) -> list[str]:
    swept, outputs = variants(data.config, study, data.name, swept=True), []
    for label, variant in {label: variant for (label, _), variant in swept.items()}.items():
        assert variant.study.sweep
        own = {classifier: one for (learner, classifier), one in swept.items() if learner == label}
        spec = SweepSpec(
            **_fold_fields(data, variant.study, variant.learner.model_copy(update={"tune": {}})),
            values=variant.study.sweep.values,
            of_classifier=bool(variant.study.sweep.classifier),
            measures={
                name: measures[name] for name in ("average_precision", *study.measures) if name in measures
            },
            pairs=[
                Scored(learner=label, classifier=key, voter=estimator(one.classifier), ties=one.ties)
                for key, one in own.items()
            ],
            convention=study.convention or data.config.convention,
        )
        needs, n_fits = cost.method_cost(spec.learner, data.shape), sum(map(len, spec.values.values()))
        seconds = cost.START_SECONDS + data.n_folds * n_fits * needs.seconds
        job = Job(
            "sweep",
            f"sweep {label} on {data.name}",
            spec,
            data.inputs,
            seconds,
            data.megabytes + needs.megabytes,
        )
        code = code_of(
            code_paths([spec.learner, *(pair.voter for pair in spec.pairs)], spec.measures.values())
        )
        outputs.append(data.jobs.add(f"sweeps/{slug(data.name)}-{{}}.npz", job, code, library_versions()))
    return outputs
