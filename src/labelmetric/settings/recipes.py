"""From a method of the config to the recipe that tunes and fits it, for a study and for `fit` alike."""

from pathlib import Path

from labelmetric._utils.classes import import_class, instantiate
from labelmetric.evaluation.fitting import Recipe
from labelmetric.settings.method import Method


def recipe(method: Method, seed: int, checkpoint: Path | None = None) -> Recipe:
    """A class that can resume a long fit names its parameter for the checkpoint in `resumes_from`."""
    resumes_from = checkpoint and getattr(import_class(method.class_path), "resumes_from", None)
    return Recipe(
        build=lambda chosen: instantiate(method.class_path, method.params | chosen, seed),
        grid=method.tune,
        # With nothing to tune there is one candidate, which must not be ruled out.
        search=method.tuning if method.tune else "grid",
        fallback_may_win=method.fallback_may_win or not method.tune,
        final_params={resumes_from: str(checkpoint)} if resumes_from else {},
        learns_threshold=method.learns_threshold,
        tuning_params=method.while_tuning,
    )
