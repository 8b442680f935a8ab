"""The tutorial runs in a real kernel, and shows what its text says."""

import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[1] / "docs/tutorial.ipynb"
CLAIMS = """
assert sys.prefix == {prefix!r}
assert (np.array(states[-1])[p > 0.7] > 30).all() and (np.array(states[-1])[p < 0.3] < 30).all()
assert abs(fields[classes == 0, 0].mean() - fields[classes == 1, 1].mean()) < 10
assert model.labels[vote.winners[best]] == "beta"
assert [each.layer for each in chain] == list("AWUFE")
"""


@pytest.fixture
def notebook():
    return nbformat.read(TUTORIAL, as_version=4)


def test_it_is_stored_without_outputs(notebook):
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_it_runs(notebook, tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # a user's own kernels and profiles stay out of it
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook.cells.append(nbformat.v4.new_code_cell("import sys" + CLAIMS.format(prefix=sys.prefix)))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [kind for output in outputs for kind in output.get("data", {})]
    assert shown.count("image/png") >= 9 and shown.count("text/html") >= 9
    printed = "".join(output.get("text", "") for output in outputs)
    assert "output [False  True  True  True]" in printed and "output [False False False  True]" in printed
