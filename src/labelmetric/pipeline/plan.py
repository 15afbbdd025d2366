"""From a config to every job of its studies and its report."""

from collections.abc import Collection, Iterable
from pathlib import Path

from labelmetric._utils.classes import class_paths, import_class, locate
from labelmetric._utils.files import sha256
from labelmetric._utils.privacy import shareable
from labelmetric.errors import InputError, nearest_name
from labelmetric.evaluation.registry import LABEL_MEASURES, REGRESSION_MEASURES, describe
from labelmetric.features.mixed import most_terms
from labelmetric.papers import read_paper
from labelmetric.pipeline import cost, specs
from labelmetric.pipeline.availability import Source
from labelmetric.pipeline.data_jobs import DataJobs
from labelmetric.pipeline.digests import PACKAGE, slug, user_code
from labelmetric.pipeline.fit_jobs import DEFAULT_NEIGHBORS as DEFAULT_NEIGHBORS
from labelmetric.pipeline.fit_jobs import scored, sweeps
from labelmetric.pipeline.jobs import Job, Jobs, code_of, code_paths, own_code_digest
from labelmetric.pipeline.layout import study_layout
from labelmetric.report.layout import Layout
from labelmetric.report.study import PENDING
from labelmetric.settings.schema import Config, Pair, Study
from labelmetric.settings.studies import resolved, study_datasets, variants

PAPER_FILES = ("csv", "yaml", "bib")


class Plan:
    """Making a plan changes nothing, whatever `download` says: downloads are jobs like the others."""

    def __init__(self, config: Config, download: bool = False) -> None:
        self.config, self.jobs = config, Jobs()
        self.datasets: dict[str, DataJobs] = {}
        self._by_folds: dict[tuple[str, int, bool], DataJobs] = {}
        self._studies: dict[str, str] = {}
        self.study_folders = {name: self.study(name) for name in config.studies}
        self._used = list(self.datasets)  # by the studies that run
        self.report_folder = self.report(self.study_folders.values())

    @property
    def data(self) -> dict[str, DataJobs]:
        """The data sets that are available."""
        return {name: one for name, one in self.datasets.items() if one.inputs}

    @property
    def sources(self) -> dict[str, Source]:
        return {name: one.source for name, one in self.datasets.items()}

    def study(self, name: str) -> str:
        """The folder of a study's tables, also if it is not among those to run."""
        if name not in self._studies:
            self._studies[name] = self.tables(name)
        return self._studies[name]

    def tables(self, name: str, pending: Collection[str] = ()) -> str:
        """The folder of a study's tables, which do not wait for the `pending` data sets."""
        study, cells = resolved(self.config, name), []
        inputs: dict[str, list[str]] = {"scores": [], "sweeps": []}
        for dataset in study_datasets(study):
            data = self._data_in(study, dataset)
            data_cells, paths = self._scores(name, study, data)
            if data.name in pending:
                data_cells, paths = data_cells.model_copy(update={"scores": "", "status": PENDING}), []
            cells.append(data_cells)
            if paths:
                inputs["scores"] += paths
                inputs["sweeps"] += sweeps(data, study, self._measures(study, data))
        own_code, own_libraries = self._own_code(inputs["scores"])
        spec = specs.TablesSpec(
            layout=self._layout(name), cells=cells, own_code=own_code, own_libraries=own_libraries
        )
        job = Job("tables", f"write the tables of {name}", spec, inputs, seconds=15, megabytes=800)
        papers = [
            sha256(path) for kind in PAPER_FILES for path in sorted(PACKAGE.glob(f"papers/**/*.{kind}"))
        ]
        return self.jobs.add(f"studies/{name}-{{}}", job, papers)

    def _layout(self, name: str) -> Layout:
        """With each method's vocabulary size and the digest of a user's code, which take importing it."""
        layout = study_layout(self.config, name)
        study = resolved(self.config, name)
        for kind, styles, catalogue in (
            ("learner", layout.learners, self.config.learners),
            ("classifier", layout.classifiers, self.config.classifiers),
        ):
            for key, style in styles.items():
                class_path = catalogue[key].class_path
                style["most_terms"] = most_terms(import_class(class_path) if class_path else None)
                method = catalogue[key]
                if code := own_code_digest([class_path, *class_paths([method.params, method.tune])]):
                    layout.own_code[f"{kind} {key}"] = code
        for key in {*study.measures, study.tune_by} & set(self.config.measures):
            layout.own_code[f"measure {key}"] = own_code_digest([self.config.measures[key].function])
        layout.own_code = dict(sorted(layout.own_code.items()))
        return layout

    def report(self, studies: Iterable[str], pending: Collection[str] = ()) -> str:
        dumped = self.config.model_dump(by_alias=True, exclude={"mirror", "offline", "strict", "threads"})
        used = [name for name in self._used if name not in pending]
        inputs = {
            "studies": list(studies),
            "receipts": [self.datasets[name].receipt for name in used if name in self.data],
        }
        spec = specs.ReportSpec(config=shareable(dumped), datasets=used)
        job = Job("summarise", "write the report", spec, inputs, seconds=2)
        return self.jobs.add("reports/{}", job, sha256(PACKAGE / "report" / "report.html.j2"))

    def _own_code(self, scores: list[str]) -> tuple[dict[str, str], dict[str, str]]:
        """Of the user's methods and measures behind these scores."""
        jobs = [self.jobs[path] for path in scores]
        jobs += [self.jobs[path] for job in jobs for path in job.inputs["fits"]]
        files: dict[str, str] = {}
        libraries: dict[str, str] = {}
        for path in dict.fromkeys(path for job in jobs for path in job.code):
            module, _ = locate(path)
            if not module.startswith("labelmetric."):
                own_files, own_libraries = user_code(module)
                files |= own_files
                libraries |= own_libraries
        return files, libraries

    def pair(self, name: str, dataset: str, pair: Pair) -> str:
        """The folder with one pair's scores, which needs no other pair's fits."""
        study, asked = resolved(self.config, name), "/".join((dataset, *pair))
        if dataset not in study_datasets(study) or pair not in variants(self.config, study, dataset):
            known = [
                "/".join((one, *key))
                for one in study_datasets(study)
                for key in variants(self.config, study, one)
            ]
            raise InputError(f"The study {name} has no pair {asked}; {nearest_name(asked, known)}")
        cells, paths = self._scores(name, study, self._data_in(study, dataset), pair)
        job = Job("pair", f"write {asked}", cells, {"scores": paths})
        return self.jobs.add(f"pairs/{slug(dataset)}-{{}}", job)

    def _data_in(self, study: Study, name: str) -> DataJobs:
        """With that study's folds."""
        key = name, study.folds or self.config.folds, self.config.protocol_of(study).links_rows
        if key not in self._by_folds:
            self._by_folds[key] = DataJobs(self.config, self.jobs, *key)
            self.datasets.setdefault(name, self._by_folds[key])
        return self._by_folds[key]

    def _measures(self, study: Study, data: DataJobs) -> dict[str, str]:
        """What is scored, with the functions. Readings are many, so they get only their papers' measures."""
        if data.entry.regression:
            return dict.fromkeys(REGRESSION_MEASURES, "")
        names = [] if study.readings_of else list(LABEL_MEASURES)
        names += [*study.measures, study.tune_by]
        bases = [resolved(self.config, name) for name in study.readings_of] or [study]
        for base in bases:
            names += read_paper(base.paper).measures
            for claim in base.claims.values():
                names += claim.measures or base.measures
        functions = {name: describe(name).function for name in names}
        return {name: function for name, function in functions.items() if function}

    def _scores(
        self, name: str, study: Study, data: DataJobs, only: Pair | None = None
    ) -> tuple[specs.Cells, list[str]]:
        """The cells of a data set, and the file of their scores, unless the data set is unavailable."""
        wanted = {
            key: one for key, one in variants(self.config, study, data.name).items() if only in (None, key)
        }
        measures = self._measures(study, data)
        cells = specs.Cells(
            dataset=data.name, pairs=list(wanted), n_folds=data.n_folds, measures=list(measures)
        )
        if not data.inputs:
            return cells, []
        found = [scored(data, labels, variant) for labels, variant in wanted.items()]
        spec = specs.ScoreSpec(
            dataset=data.name,
            pairs=[pair for pair, _ in found],
            convention=self.config.convention_of(study),
            measures=measures,
            with_alternatives=bool(study.paper),
            marks_empty_rows=self.config.protocol_of(study).marks_empty_rows,
        )
        inputs = data.inputs | {"fits": list(dict.fromkeys(path for _, paths in found for path in paths))}
        seconds = cost.START_SECONDS + len(found) * (0.1 + 1.5e-7 * data.shape.rows * data.shape.labels)
        job = Job("classify", f"classify {data.name} for {name}", spec, inputs, seconds, data.megabytes)
        job.code = code_paths([pair.voter for pair in spec.pairs], measures.values())
        path = self.jobs.add(f"scores/{name}/{slug(data.name)}-{{}}.npz", job, code_of(job.code))
        return cells.model_copy(update={"scores": Path(path).name}), [path]
