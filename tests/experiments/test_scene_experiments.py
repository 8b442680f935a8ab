"""The experiments on scene analysis at their quick sizes, with what chapter 10 predicts of their figures."""

import numpy as np
import pytest
from PIL import Image

from neuronet.data.collections import cheque_amounts
from neuronet.errors import SettingError
from neuronet.experiments import symbol_scenes
from neuronet.experiments.catalogue import run


@pytest.fixture
def quick(tmp_path):
    def figures(name):
        report = run(name, quick=True, out=tmp_path)
        assert report.plots
        for plot in report.plots:
            with Image.open(report.folder / f"{plot}.png") as image:
                assert np.asarray(image.convert("L")).std() > 10
        return {name: each["value"] for name, each in report.figures.items()}

    return figures


def test_each_model_covers_more_symbols_and_the_scenes_are_named(quick):
    figures = quick("symbol-scenes")
    assert 0 < figures["classes-covered-by-0"] < figures["classes-covered-by-0-4-7-a"] <= 11
    assert figures["classes-covered-at-depth-1"] >= 9 and figures["trees-models"] == 2
    assert min(figures["trees-recall"], figures["trees-precision"]) > 0.8


def test_the_symbols_of_the_scenes_are_not_among_the_examples():
    settings = symbol_scenes.Settings(classes=11, examples=4, scenes=1)
    (scene,), examples = symbol_scenes.make_scenes(settings), symbol_scenes.training_data(settings).images
    crops = {scene.image[y : y + 32, x : x + 32].tobytes() for x, y, _, _ in scene.boxes.astype(int)}
    assert len(crops) == 30 and not crops & {each.tobytes() for each in examples}


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("symbol-scenes", {"methods": "trees forest"}, "unknown method 'forest'"),
        ("symbol-scenes", {"classes": 5}, "classes must be"),
        ("symbol-scenes", {"network": "pases=1"}, "did you mean passes"),
        ("grey-objects", {"trees": "loosn=1"}, "did you mean loosen"),
        ("part-detector", {"zeros": 0}, "zeros must be"),
        ("cheque-amounts", {"trees": "clusters=2"}, "unknown setting 'clusters'"),
    ],
)
def test_wrong_settings_are_refused_before_any_data_is_read(name, changes, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        run(name, out=tmp_path, **changes)


@pytest.mark.real_data
def test_one_model_finds_three_grey_objects(quick):
    figures = quick("grey-objects")
    assert figures["tuned-models"] == 1 and figures["tuned-equal-error-recall"] > 0.7


@pytest.mark.real_data
def test_a_small_0_finds_parts_of_most_digits(quick):
    figures = quick("part-detector")
    assert 0.4 < figures["share-with-a-detection"] < 1
    assert figures["of-those-any-right"] > figures["of-those-most-confident-right"] > 0.8


@pytest.mark.real_data
def test_amounts_are_read(quick):
    figures = quick("cheque-amounts")
    assert figures["amounts-right"] > 0.3 and figures["digit-recall"] > 0.7
    assert sum(map(len, cheque_amounts("val").values())) == 562
