"""The benchmarks take too long for CI, so it checks at least that their imports are still there."""

import pkgutil
from importlib import import_module

import pytest
from helpers import ROOT

MODULES = [module.name for module in pkgutil.iter_modules([ROOT / "benchmarks"]) if module.name != "__main__"]
PEERS = {"arff", "cleanlab", "faiss", "napkinxc"}


@pytest.mark.parametrize("name", MODULES)
def test_a_benchmark_can_be_imported(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    try:
        module = import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name not in PEERS:
            raise
        pytest.skip(f"{error.name} is not installed")
    assert module.__doc__
