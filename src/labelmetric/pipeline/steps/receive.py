"""Store predictions that were made elsewhere, as if they were fits."""

from pathlib import Path

from labelmetric import storage
from labelmetric.errors import InputError
from labelmetric.evaluation.exchange import read_predictions
from labelmetric.evaluation.experiment import Experiment
from labelmetric.pipeline.notes import Note
from labelmetric.pipeline.specs import ReceiveSpec


def run(output: Path, data: Path, folds: Path, spec: ReceiveSpec) -> None:
    experiment, records, causes = Experiment(data, folds), [], []
    for fold, (path, _) in enumerate(spec.files):
        try:
            known = experiment.indices(fold)[1], experiment.rows.Y.shape[0], experiment.data["label_names"]
            records.append({"fold": fold, "status": "ok"} | read_predictions(Path(path), *known))
        except InputError as error:
            causes.append(f"fold {fold}: {error}")
    storage.write(output, "fits", records, Note("failed", causes).encoded() if causes else b"")
