"""From a config to jobs. Each output is named by a digest of its settings, its inputs and its code."""

from pathlib import Path
from typing import Any

from labelmetric.files import checksum, sha256
from labelmetric.pipeline import cost, jobs
from labelmetric.pipeline.availability import Source, find_sources
from labelmetric.pipeline.classes import class_paths, locate
from labelmetric.pipeline.config import pairs_on, study_datasets, study_method
from labelmetric.pipeline.digests import PACKAGE, code_digest, digest, library_versions, slug
from labelmetric.pipeline.jobs import Job
from labelmetric.pipeline.layout import study_layout
from labelmetric.pipeline.schema import Config, Method, Study

DEFAULT_NEIGHBORS = 10
THUMBNAIL_SIZE = 64


def _spec(name: str, method: Method) -> dict[str, Any]:
    """What a step needs to know of a method. How it is shown stays out, as that changes no result."""
    return {"name": name} | method.model_dump(by_alias=True, exclude={"title", "color"})


class Plan:
    """Every job of a run, by its output."""

    def __init__(self, config: Config, download: bool) -> None:
        self.config = config
        self.jobs: dict[str, Job] = {}
        self.receipts: dict[str, str] = {}
        names = list(
            dict.fromkeys(name for study in config.studies.values() for name in study_datasets(study))
        )
        self.sources = find_sources(config, names, download)
        self.data = {
            name: self._data(name, source) for name, source in self.sources.items() if not source.unavailable
        }
        self.study_stamps = {name: self._study(name, study) for name, study in config.studies.items()}
        self.report_stamp = self._report()

    def _add(self, pattern: str, name: str, job: Job, *also_depends_on: Any, tail: str = "") -> str:
        methods = [job.args.get(key) for key in ("learner", "classifier", "classifiers", "pairs")]
        code = [code_digest(locate(path)[0]) for path in class_paths(methods)]
        key = digest(
            job.args, job.inputs, code_digest(f"labelmetric.pipeline.steps.{job.step}"), code, also_depends_on
        )
        output = pattern.format(name=f"{name}-{key}{tail}")
        self.jobs[output] = job
        return output

    def _shape(self, name: str) -> cost.Shape:
        dataset = self.config.datasets[name]
        return cost.Shape(*dataset.shape) if dataset.shape else cost.guessed_shape(self.sources[name].size)

    def _n_folds(self, name: str) -> int:
        return 1 if self.config.datasets[name].split == "predefined" else self.config.folds

    def _data(self, name: str, source: Source) -> dict[str, str]:
        config, dataset, memory = self.config, self.config.datasets[name], cost.megabytes(self._shape(name))
        receipt = jobs.SOURCES.format(name=f"{slug(name)}-{digest(source.checksums)}")
        fetching = {
            "checksums": source.checksums,
            "remote": source.remote,
            "mirror": config.mirror,
            "offline": config.offline,
        }
        self.jobs[receipt] = Job("download", f"download {name}", fetching, seconds=0.3)

        rules = dataset.model_dump(
            include={"regression", "split", "drop_unlabelled", "min_label_rows", "source_shape"}
        )
        args = {"receipt": receipt, "labels": source.labels} | rules
        job = Job("prepare", f"prepare {name}", args, [receipt], 1 + source.size / 5e6, memory)
        self.receipts[name] = receipt
        prepared = (
            self._images(name, "thumbnails", THUMBNAIL_SIZE)
            if dataset.images
            else self._add(jobs.PREPARED, slug(name), job)
        )
        args = {
            "dataset": name,
            "prepared": prepared,
            "n_folds": self._n_folds(name),
            "stratify": config.stratify,
            "seed": config.seed,
        }
        folds = self._add(
            jobs.FOLDS, slug(name), Job("split", f"split {name}", args, [prepared], 0.5, memory)
        )
        return {"prepared": prepared, "folds": folds}

    def _images(self, name: str, form: str, size: int | None, backbone: str | None = None) -> str:
        receipt, rows = self.receipts[name], self._shape(name).rows
        args = {
            "receipt": receipt,
            "labels": self.sources[name].labels,
            "form": form,
            "size": size,
            "backbone": backbone,
        }
        seconds = 2 + rows * (0.06 if backbone else 0.004)
        megabytes = 1200 + rows * (size or 0) ** 2 // 100_000
        job = Job("prepare_images", f"prepare the {form} of {name}", args, [receipt], seconds, megabytes)
        weights = checksum(Path(backbone)) if backbone and Path(backbone).is_dir() else None
        return self._add(jobs.PREPARED, f"{slug(name)}-{form}", job, weights)

    def _experiment(self, name: str) -> dict[str, Any]:
        """What every fit on a data set shares."""
        dataset = self.config.datasets[name]
        preprocessing = {"scale": dataset.scale or self.config.scale, "max_features": dataset.max_features}
        return {"dataset": name, **self.data[name], "preprocessing": preprocessing, "seed": self.config.seed}

    def _fits(
        self, study: Study, dataset: str, learner: dict[str, Any], classifier: dict[str, Any]
    ) -> list[str]:
        """An untuned learner is fitted once for all classifiers that vote over stored neighbours."""
        config, shape = self.config, self._shape(dataset)
        keeps_neighbors = classifier["votes"] and not classifier["tune"]
        is_tuned = bool(learner["tune"] or classifier["tune"])
        fitted_with = classifier if is_tuned or not keeps_neighbors else None
        k = max(classifier["params"].get("n_neighbors", 0), DEFAULT_NEIGHBORS)
        args: dict[str, Any] = self._experiment(dataset) | {
            "learner": learner,
            "classifier": fitted_with,
            "inner_folds": config.inner_folds if is_tuned else None,
            "search": {"k": k, "method": config.search} if keeps_neighbors else None,
        }
        megabytes, libraries = cost.megabytes(shape), library_versions()
        if form := learner["input"] or classifier["input"]:
            size = study.image_size if form != "bags" else None
            backbone = study.backbone if form == "backbone" else None
            args |= {"prepared": self._images(dataset, form, size, backbone), "preprocessing": None}
            shape = shape._replace(features=3 * study.image_size**2 if form == "pixels" else 500)
        if form == "pixels":
            megabytes, libraries = cost.image_megabytes(shape), libraries | library_versions("torch")
        name = learner["name"] + (f"+{classifier['name']}" if fitted_with else "")
        on_gpu = study.gpu and form == "pixels"
        seconds = cost.fold_seconds(shape, learner, fitted_with, config.inner_folds)
        seconds /= cost.GPU_SPEEDUP if on_gpu else 1
        outputs = []
        for folds in cost.fold_batches(self._n_folds(dataset), seconds):
            span, total = f"{folds[0]}-{folds[-1]}", cost.START_SECONDS + seconds * len(folds)
            title, inputs = f"fit {name} on {dataset}, folds {span}", [args["prepared"], args["folds"]]
            job = Job("fit", title, dict(args), inputs, total, megabytes, on_gpu)
            outputs.append(
                self._add(jobs.FITS, f"{slug(dataset)}/{slug(name)}", job, libraries, tail=f"/folds-{span}")
            )
            job.args["fold_numbers"] = list(folds)  # after the digest, so that all batches share a folder
        return outputs

    def _methods(self, study: Study, learner: str, classifier: str) -> tuple[dict[str, Any], dict[str, Any]]:
        return (
            _spec(learner, study_method(self.config.learners, study, learner)),
            _spec(classifier, study_method(self.config.classifiers, study, classifier)),
        )

    def _scores(self, name: str, study: Study, dataset: str) -> str:
        pairs, inputs = [], dict.fromkeys(self.data[dataset].values())
        for pair in pairs_on(study, dataset):
            learner, classifier = self._methods(study, *pair)
            fits = self._fits(study, dataset, learner, classifier)
            pairs.append({"learner": pair[0], "classifier": classifier, "fits": fits})
            inputs |= dict.fromkeys(fits)
        args: dict[str, Any] = {"dataset": dataset, **self.data[dataset], "pairs": pairs}
        args |= {
            "convention": study.convention or self.config.convention,
            "with_alternatives": bool(study.paper),
        }
        shape = self._shape(dataset)
        seconds = cost.START_SECONDS + len(pairs) * (0.2 + 3e-7 * shape.rows * shape.labels)
        job = Job(
            "classify", f"classify {dataset} for {name}", args, list(inputs), seconds, cost.megabytes(shape)
        )
        return self._add(jobs.SCORES, f"{name}/{slug(dataset)}", job)

    def _sweeps(self, study: Study) -> list[str]:
        if not study.sweep:
            return []
        methods = [self._methods(study, *pair) for pair in study.pairs if pair[0] == study.sweep.learner]
        learner: dict[str, Any] = methods[0][0] | {"tune": {}}
        classifiers = [classifier for _, classifier in methods]
        n_fits = self.config.folds * len(classifiers) * sum(map(len, study.sweep.values.values()))
        outputs = []
        for dataset in filter(self.data.__contains__, study.sweep.datasets):
            args = self._experiment(dataset) | {
                "learner": learner,
                "classifiers": classifiers,
                "values": study.sweep.values,
            }
            args["convention"] = study.convention or self.config.convention
            shape = self._shape(dataset)
            seconds = cost.START_SECONDS + n_fits * cost.fold_seconds(shape, learner, None, 1)
            title = f"sweep {learner['name']} on {dataset}"
            job = Job("sweep", title, args, list(self.data[dataset].values()), seconds, cost.megabytes(shape))
            outputs.append(self._add(jobs.SWEEPS, slug(dataset), job, library_versions()))
        return outputs

    def _study(self, name: str, study: Study) -> str:
        scores = [
            self._scores(name, study, dataset) for dataset in study_datasets(study) if dataset in self.data
        ]
        sweeps = self._sweeps(study)
        missing = [
            {"dataset": dataset, "pairs": pairs_on(study, dataset), "n_folds": self._n_folds(dataset)}
            for dataset in study_datasets(study)
            if dataset not in self.data
        ]
        args = {
            "layout": study_layout(self.config, name),
            "scores": scores,
            "sweeps": sweeps,
            "unavailable": missing,
        }
        job = Job("tables", f"write the tables of {name}", args, scores + sweeps, seconds=15)
        return self._add(jobs.STAMPS, f"studies/{name}/stamp", job, _resource_checksums("*.csv"))

    def _report(self) -> str:
        args = {
            "studies": self.study_stamps,
            "config": self.config.model_dump(
                by_alias=True, exclude={"mirror", "offline", "strict", "threads"}
            ),
            "checksums": {
                name: source.checksums for name, source in self.sources.items() if name in self.data
            },
            "unavailable": [name for name in self.sources if name not in self.data],
        }
        job = Job("summarise", "write the report", args, list(self.study_stamps.values()), seconds=3)
        return self._add(jobs.STAMPS, "report/stamp", job, _resource_checksums("*.j2"))


def _resource_checksums(pattern: str) -> list[str]:
    return [sha256(path) for path in sorted((PACKAGE / "report").glob(pattern))]
