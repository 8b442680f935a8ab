"""The quick version of `faces-and-cars`, which needs the real photographs. Its cars would double the time."""

import pytest

import neuronet
from neuronet.experiments import opencv_peer


@pytest.mark.real_data
def test_the_quick_version_finds_faces_by_both_methods(tmp_path, monkeypatch):
    monkeypatch.setattr(opencv_peer, "installed", lambda: False)
    report = neuronet.run("faces-and-cars", quick=True, out=tmp_path, objects="faces")
    assert all(report.figures[f"faces-{method}-recall-at-33"]["value"] > 0.5 for method in ("network", "counting"))
    assert (report.folder / "faces.png").exists()
