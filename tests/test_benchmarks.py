"""The benchmarks take too long for CI, so it checks that what they use of ours is still there."""

import ast
import inspect
import pkgutil
from functools import reduce
from importlib import import_module

import pytest
from helpers import ROOT

import labelmetric as lm

MODULES = [module.name for module in pkgutil.iter_modules([ROOT / "benchmarks"]) if module.name != "__main__"]
PEERS = {"arff", "cleanlab", "faiss", "napkinxc"}


@pytest.mark.parametrize("name", MODULES)
def test_a_benchmark_calls_our_functions_as_they_are_defined(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    try:
        module = import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name not in PEERS:
            raise
        pytest.skip(f"{error.name} is not installed")
    assert wrong_calls(inspect.getsource(module), vars(module)) == []


def test_a_wrong_call_is_found():
    source = "lm.KNN(neighbours=3); lm.KNN(n_neighbors=3); lm.gone(); lm.nearest()"
    assert wrong_calls(source, {"lm": lm}) == ["lm.KNN(neighbours=3)", "lm.gone()", "lm.nearest()"]


def wrong_calls(source, names):
    ours = {name for name, value in names.items() if home(value).startswith("labelmetric")}
    wrong = []
    for call in ast.walk(ast.parse(source)):
        path = ast.unparse(call.func).split(".") if isinstance(call, ast.Call) else [""]
        if path[0] not in ours or not all(map(str.isidentifier, path)):
            continue
        keywords = dict.fromkeys(keyword.arg for keyword in call.keywords)
        try:
            signature = inspect.signature(reduce(getattr, path[1:], names[path[0]]))
            if None not in keywords and not any(isinstance(one, ast.Starred) for one in call.args):
                signature.bind(*call.args, **keywords)
        except (AttributeError, TypeError):
            wrong.append(ast.unparse(call))
    return wrong


def home(value):
    return value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
