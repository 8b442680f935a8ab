"""The experiment on stand-ins: symbols in folders that are laid out like the real sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.data.collections import uiuc_cars
from neuronet.errors import SettingError
from neuronet.experiments import faces_and_cars, opencv_peer

MODEL = Path(__file__).parents[1] / "layers/formats/1.model"
SMALL = {"network": "passes=4 rounds=0 units=4 model_examples=24", "counting": "examples=32 copies=100 rounds=1"}


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture(autouse=True)
def stand_ins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEURONET_DATA", str(tmp_path))
    monkeypatch.setattr(opencv_peer, "installed", lambda: False)
    symbols, others = neuronet.make_symbols(60, ["4"]), neuronet.make_symbols(10, ["beta", "oplus", "a"])

    cars = Path("uiuc-cars/CarData")
    for kind, images in (("pos", symbols.images), ("neg", others.images)):
        for number, three in enumerate(images.reshape(-1, 3, 32, 32)):
            save(cars / f"TrainImages/{kind}-{number}.pgm", np.pad(np.hstack(three), ((4, 4), (2, 2))))
    save(
        cars / "TestImages/test-0.pgm", np.pad(neuronet.load_image(cars / "TrainImages/pos-0.pgm"), ((9, 20), (50, 9)))
    )
    (cars / "trueLocations.txt").write_text("0: (9,50)\n")

    for folder in ("test", "test-low"):
        save(Path("cmu-mit-faces", folder, f"{folder}.gif"), np.pad(symbols.images[0], 20))
    Path("cmu-mit-faces/list.txt").write_text("test.gif 28 28 44 28 0 0 0 0 36 44 0 0\n")
    monkeypatch.setattr(faces_and_cars, "face_examples", lambda: symbols)
    monkeypatch.setattr(faces_and_cars, "backgrounds", lambda: others)


def test_both_methods_are_scored_on_both_objects_beside_the_published_rates():
    report = neuronet.run("faces-and-cars", model=str(MODEL), **SMALL)
    assert report.figures["faces-counting-recall-at-33"]["value"] == 1
    assert report.figures["faces-network-recall-at-5"]["published"] == faces_and_cars.VIOLA_JONES[5]
    for method in ("network", "counting"):
        assert report.figures[f"cars-{method}-single-scale-equal-error-recall"]["value"] == 1
        assert report.figures[f"cars-{method}-default-scales-equal-error-recall"]["published"] is None
    assert all(neuronet.load_image(report.folder / f"{plot}.png").std() > 10 for plot in ("faces", "cars"))


def test_held_out_scenes_hold_only_crops_that_are_not_learned():
    cars = uiuc_cars()
    positives, negatives, scenes = faces_and_cars.held_out(cars)
    assert (len(positives), len(negatives), len(scenes)) == (18, 9, 2)
    for (image, truth), car in zip(scenes, cars.positives.images[18:], strict=True):
        x, y, width, height = truth.places[0].astype(int)
        np.testing.assert_array_equal(image[y : y + height, x : x + width], car)
        np.testing.assert_array_equal(image[:height, :width], cars.negatives.images[9])


def test_one_scale_is_the_learned_size_and_leaves_the_model_as_it_was():
    model, image = neuronet.load(MODEL), np.zeros((200, 300), np.uint8)
    model.framing = replace(model.framing, size=tuple(2 * side for side in model.framing.size))
    (level,) = faces_and_cars.at_one_scale(model).scan(image).levels
    assert level.shape[1] == round(300 * model.framing.scale) and len(model.scan(image).levels) > 3


def test_a_wrong_setting_is_refused_before_any_work():
    with pytest.raises(SettingError, match="unknown setting 'passes'"):
        neuronet.run("faces-and-cars", counting="passes=2")
