import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# One thread a process, as the tests already run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Workflows under test see no mirror. The copy is for tests that read real files, also in xdist workers.
os.environ.setdefault("TEST_MIRROR", os.environ.pop("LABELMETRIC_MIRROR", ""))
os.environ["LABELMETRIC_OFFLINE"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def real_file():
    """Finds a benchmark file in the mirror folder or in data/, or skips the test."""
    folders = [
        Path(__file__).parents[1] / folder for folder in filter(None, [os.environ.get("TEST_MIRROR"), "data"])
    ]

    def find(name):
        for folder in folders:
            if (folder / name).exists():
                return folder / name
        pytest.skip(f"{name} is in neither LABELMETRIC_MIRROR nor data/")

    return find


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
