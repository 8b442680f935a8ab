import numpy as np
import pytest
from matplotlib.cbook import get_sample_data

from neuronet.errors import DataError, NeuronetError
from neuronet.experiments import opencv_peer
from neuronet.experiments.opencv_peer import Cascade, face_record

needs_opencv = pytest.mark.skipif(not opencv_peer.installed(), reason="OpenCV is optional")


def test_a_box_is_read_as_eyes_and_a_mouth():
    left, right, mouth = anchors = np.array(face_record(10, 20, 100, 100, 3).anchors)
    assert anchors.mean(axis=0) == pytest.approx([60, 73])
    assert (*(right - left), *(mouth - (left + right) / 2)) == pytest.approx((40, 0, 0, 40))


def test_without_opencv_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(opencv_peer, "installed", lambda: False)
    with pytest.raises(NeuronetError, match="opencv-python-headless"):
        Cascade("alt2")


@needs_opencv
def test_a_cascade_finds_the_face_in_a_portrait():
    cascade, path = Cascade("alt2"), get_sample_data("grace_hopper.jpg", asfileobj=False)
    best = cascade.detect(path)[0]
    assert np.mean(best.anchors, axis=0) == pytest.approx([265, 220], abs=25) and best.file == path
    assert cascade.detect(np.zeros((5, 5), np.uint8), -np.inf) == []


@needs_opencv
def test_a_file_that_is_no_cascade(tmp_path):
    with pytest.raises(DataError, match="alt3: no such file, nor a cascade's name"):
        Cascade("alt3")
    (tmp_path / "notes.xml").write_text("my notes")
    with pytest.raises(DataError, match=r"notes\.xml: not a cascade"):
        Cascade(tmp_path / "notes.xml")
