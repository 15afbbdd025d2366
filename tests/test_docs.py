"""The manual names all that we offer, and its build refuses what is broken."""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import labelmetric as lm
from labelmetric.cli import build_parser
from labelmetric.evaluation.registry import LABEL_MEASURES
from labelmetric.settings import schema
from labelmetric.settings.config import with_defaults

ROOT = Path(__file__).parents[1]
MKDOCS = ROOT / ".venv/docs/bin/mkdocs"
needs_mkdocs = pytest.mark.skipif(not MKDOCS.exists(), reason="`make docs` installs MkDocs")


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def absent_from(name, words):
    text = page(name)
    return [word for word in words if f"`{word}`" not in text]


def test_the_reference_lists_every_public_name():
    assert set(re.findall(r"^::: labelmetric\.(\w+)$", page("api.md"), re.MULTILINE)) == set(lm.EXPORTS)


def test_the_reference_lists_every_command():
    (commands,) = (one for one in build_parser()._actions if isinstance(one, argparse._SubParsersAction))
    assert absent_from("api.md", [f"labelmetric {name}" for name in commands.choices]) == []


@pytest.mark.parametrize("section", ["Config", "Study", "ReadingOption", "Method", "DatasetConfig"])
def test_every_config_key_is_described(section):
    keys = [field.alias or name for name, field in getattr(schema, section).model_fields.items()]
    assert absent_from("configuration.md", keys) == []


def test_every_study_data_set_and_measure_is_described():
    config = with_defaults(own_file=False)
    assert absent_from("configuration.md", config["studies"]) == []
    assert absent_from("data.md", config["datasets"]) == []
    assert absent_from("methods.md", LABEL_MEASURES) == []


def test_the_start_page_links_to_every_page():
    others = [file.name for file in (ROOT / "docs").glob("*.md") if file.name != "index.md"]
    assert [name for name in others if f"]({name})" not in page("index.md")] == []


@pytest.fixture
def project(tmp_path):
    """A small repository with our settings of MkDocs and our hooks."""
    settings = (ROOT / "mkdocs.yml").read_text(encoding="utf-8")
    files = {
        "mkdocs.yml": re.sub(r"^nav:\n(?: .*\n)+", "", settings, flags=re.MULTILINE),
        "README.md": "# Small\n\nSee [the manual](docs/index.md#start).\n",
        "reference/README.md": "Stored scores.\n",
        "docs/index.md": "# Start\n\n[`fit`](api.md#api), [scores](../reference), [top](../README.md#small), "
        "[tables](tables) and `[code](../absent)`.\n",
        "docs/tables/README.md": "# Tables\n",
        "docs/api.md": "# API\n\n::: labelmetric.fit\n",
        "src/labelmetric/__init__.py": "",
        "src/labelmetric/__init__.pyi": "from labelmetric.models import fit as fit\n",
        "src/labelmetric/models.py": 'import not_installed\n\ndef fit():\n    """Fits a model."""\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    shutil.copy(ROOT / "docs/hooks.py", tmp_path / "docs")
    return tmp_path


def build(project):
    return subprocess.run([MKDOCS, "build"], cwd=project, capture_output=True, text=True)


@needs_mkdocs
def test_the_site_keeps_links_into_the_repository_and_imports_nothing(project):
    done = build(project)
    assert done.returncode == 0, done.stderr
    start = (project / "site/index.html").read_text(encoding="utf-8")
    assert 'href="../reference"' in start
    assert 'href="tables/index.html">tables' in start
    assert "Fits a model." in (project / "site/api.html").read_text(encoding="utf-8")


@needs_mkdocs
@pytest.mark.parametrize(
    ("file", "addition", "named"),
    [
        ("docs/index.md", "[a page](gone.md)", "gone.md"),
        ("docs/index.md", "[a heading](api.md#gone)", "#gone"),
        ("docs/index.md", "[a file](../gone.yaml)", "../gone.yaml"),
        ("docs/index.md", "[a heading](../README.md#gone)", "#gone"),
        ("README.md", "[a heading](docs/index.md#gone)", "#gone"),
        ("src/labelmetric/__init__.pyi", "from labelmetric.models import New as New", "public name New"),
    ],
)
def test_the_build_fails_on_what_is_broken(project, file, addition, named):
    with (project / file).open("a", encoding="utf-8") as stream:
        stream.write(f"\n{addition}\n")
    done = build(project)
    assert done.returncode == 1
    assert named in done.stderr
