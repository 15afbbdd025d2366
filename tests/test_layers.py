"""Imports point one way."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import labelmetric

PACKAGE = Path(labelmetric.__file__).parent
# A package may import those on the lines below its own.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["commands"],
    ["migrations.study_folders"],
    ["pipeline"],
    ["report", "models"],
    ["migrations.models"],
    ["settings"],
    ["papers"],
    ["evaluation"],
    ["deep", "classifiers"],
    ["learners", "features"],
    ["datasets", "trees"],
    ["neighbors", "storage"],
    ["migrations"],
    ["_utils"],
    ["errors"],
]
HEIGHT = {name: -depth for depth, layer in enumerate(LAYERS) for name in layer}


def imports():
    """By module, those of ours that it imports, also inside functions."""
    files = {
        ".".join(file.relative_to(PACKAGE).with_suffix("").parts): file for file in PACKAGE.rglob("*.py")
    }
    files = {name.removesuffix(".__init__"): file for name, file in files.items() if name != "__init__"}
    found = {name: set() for name in files}
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "labelmetric":
                origin = node.module.removeprefix("labelmetric").lstrip(".")
                for alias in node.names:
                    submodule = f"{origin}.{alias.name}".lstrip(".")
                    found[name] |= {submodule if submodule in files else origin} - {""}
    return found


def layer(module):
    return module if module in HEIGHT else module.partition(".")[0]


def test_a_package_imports_only_those_below_it():
    pairs = {(layer(name), layer(one)) for name, ones in imports().items() for one in ones}
    assert len(pairs) > 30
    assert [(user, used) for user, used in pairs if user != used and HEIGHT[user] <= HEIGHT[used]] == []


def test_no_modules_import_each_other():
    graph = imports()
    assert set(TopologicalSorter(graph).static_order()) == set(graph)  # a cycle raises


def test_readers_know_nothing_of_labels():
    used = {one for name, ones in imports().items() if name.startswith("datasets.readers") for one in ones}
    assert used and not [one for one in used if one.startswith("datasets.schema")]


def test_a_class_name_has_one_meaning():
    modules = [ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py")]
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
