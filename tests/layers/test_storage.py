"""Model files. `formats/` holds a file of each version, with an image and what it gave; they are never made again."""

import json
from pathlib import Path

import numpy as np
import pytest

import neuronet
from neuronet.data.model_file import FORMAT, read_model, write_model
from neuronet.errors import DataError

FORMATS = Path(__file__).parent / "formats"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_file_of_every_version_gives_what_it_gave(version):
    model, expected = neuronet.load(FORMATS / f"{version}.model"), json.loads((FORMATS / f"{version}.json").read_text())
    found = model.detect(FORMATS / "scene.png")
    assert [each.label for each in found] == [each["label"] for each in expected["detections"]] != []
    for each, record in zip(found, expected["detections"], strict=True):
        assert (each.score, each.x, each.y, each.width) == pytest.approx(
            [record[k] for k in ("score", "x", "y", "width")]
        )
    assert model.object_model("7").tolist() == expected["object model of 7"]


def test_saving_keeps_everything(detector, scene, fresh, tmp_path):
    detector.save(tmp_path / "a.model")
    loaded = neuronet.load(tmp_path / "a.model")
    assert (loaded.settings, loaded.labels, loaded.framing) == (detector.settings, detector.labels, detector.framing)
    assert loaded.detect(scene.image) == detector.detect(scene.image)
    np.testing.assert_array_equal(loaded.classify(fresh.images).scores, detector.classify(fresh.images).scores)
    loaded.save(tmp_path / "b.model")
    assert (tmp_path / "a.model").read_bytes() == (tmp_path / "b.model").read_bytes()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda header, arrays: header.pop("labels"),
        lambda header, arrays: header.update(method="shrubs"),
        lambda header, arrays: header.update(labels=[]),
        lambda header, arrays: header["settings"].update(spread=-1),
        lambda header, arrays: header["framing"].update(grid=[10**6, 10**6]),
        lambda header, arrays: arrays.pop("W-A"),
        lambda header, arrays: arrays.update({"W-A": arrays["W-A"][:, :5]}),
        lambda header, arrays: arrays.update({"W-A": arrays["W-A"] + 200}),
        lambda header, arrays: arrays.update(subsets=arrays["subsets"] + 999),
    ],
)
def test_contents_that_do_not_fit_are_refused(spoil, tmp_path):
    header, arrays = read_model(FORMATS / "1.model")
    spoil(header, arrays)
    write_model(tmp_path / "bad.model", header, arrays)
    with pytest.raises(DataError, match=r"bad\.model: not a usable network model"):
        neuronet.load(tmp_path / "bad.model")
