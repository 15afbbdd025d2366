"""What programs written against a release rely on."""

import subprocess
import sys

import pytest
from helpers import ROOT

import labelmetric as lm


def test_every_tag_in_a_released_model_file_has_a_class():
    from labelmetric.models._parts import part, tag_of

    tags = sorted(set((ROOT / "tests/fixtures/model-tags.txt").read_text().split()) - {"Model"})
    assert [tag_of(part(tag).__name__) for tag in tags] == tags


def test_predicting_imports_only_what_the_model_needs():
    model = min(ROOT.glob("tests/fixtures/format-5/*.model"))
    program = f"import sys, labelmetric as lm; lm.load_model({str(model)!r}); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "labelmetric.models.file" in loaded
    assert not loaded & {"sklearn.ensemble", "sklearn.svm", "sklearn.tree", "scipy.io", "matplotlib"}


@pytest.mark.parametrize("name", lm.__all__)
def test_a_public_name_has_an_example(name):
    assert ">>> " in getattr(lm, name).__doc__  # pytest runs them


def test_importing_the_package_is_light():
    program = "import labelmetric, sys; assert not {'numpy', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_type_checkers_see_the_public_names(tmp_path):
    (tmp_path / "use.py").write_text("import labelmetric as lm\nlm.COMMU(alpha='high')\n")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--no-site-packages", "use.py"]
    done = subprocess.run(
        command, cwd=tmp_path, env={"MYPYPATH": ROOT / "src"}, capture_output=True, text=True
    )
    assert 'Argument "alpha" to "COMMU" has incompatible type "str"' in done.stdout
