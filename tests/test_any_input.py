"""Pictures of every form and size, through the stored model of every kind."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.data.images import load_image
from neuronet.errors import DataError
from neuronet.experiments.cli import main

TESTS = Path(__file__).parent
MODELS = [*sorted(str(path.relative_to(TESTS)) for path in TESTS.rglob("*.model")), "faces"]
DETECTOR = TESTS / "layers/formats/2.model"
SCENE = load_image(TESTS / "layers/formats/scene.png")
WIDE = SCENE.astype(np.uint16)


def places(found):
    return [(each.label, each.score, each.x, each.y, each.width, each.height) for each in found]


@pytest.fixture(scope="module")
def detector():
    return neuronet.load(DETECTOR)


def test_every_array_gives_the_same_detections(detector):
    expected = places(detector.detect(SCENE))
    assert expected
    for array in (SCENE.astype(np.int64), WIDE, WIDE << 4, WIDE * 257, SCENE / 255, SCENE.astype(np.float32)):
        assert places(detector.detect(array)) == places(detector.detect(np.dstack([array] * 3))) == expected


def test_every_file_gives_the_same_detections(detector, tmp_path, capsys):
    grey, black, exif = Image.fromarray(SCENE), Image.new("L", SCENE.shape[::-1]), Image.Exif()
    for name in ("L.png", "RGB.PNG", "RGBA.png", "P.png", "CMYK.tif", "L.pgm", "RGB.bmp", "P.gif"):
        grey.convert(name.partition(".")[0]).save(tmp_path / name)
    for name, array in {"16 bits.png": WIDE * 257, "16 bits.TIFF": WIDE * 257, "12 bits é.png": WIDE << 4}.items():
        Image.fromarray(array).save(tmp_path / name)
    Image.merge("LA", [black, grey]).save(tmp_path / "dark on nothing.png")
    grey.convert("P").save(tmp_path / "clear ground.gif", transparency=0)
    exif[0x0112] = 6
    Image.fromarray(np.rot90(SCENE)).save(tmp_path / "on its side.png", exif=exif)
    files = sorted(map(str, tmp_path.iterdir()))

    with pytest.raises(SystemExit) as ended:
        main(["detect", str(DETECTOR), str(tmp_path), "--json"])
    assert not ended.value.code
    found, expected = json.loads(capsys.readouterr().out), [each.as_json() for each in detector.detect(SCENE)]
    for file in files:
        assert [each for each in found if each["file"] == file] == [each | {"file": file} for each in expected]


@pytest.mark.parametrize("method", ["network", "counting"])
def test_single_pixels_make_no_detector(method):
    with pytest.raises(DataError, match="edges"):
        neuronet.train_detector(np.arange(0, 240, 40, dtype=np.uint8).reshape(6, 1, 1), method=method)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS)
def test_odd_sizes_and_nan(name):
    model, random = neuronet.load(name if name == "faces" else TESTS / name), np.random.default_rng(0)
    shapes = [(1, 1), (16, 193), (193, 1), (40, 63), (40, 64), (40, 65)]
    images = [np.full((1, 1), 255, np.uint8), *(random.integers(256, size=shape, dtype=np.uint8) for shape in shapes)]
    nan = np.where(np.eye(40, dtype=bool), np.nan, 0.5)
    if hasattr(model, "classify"):
        named = model.classify(images)
        assert named.labels.tolist() == [model.classify(image).labels[0] for image in images]
        assert np.isfinite(named.scores).all()
        with pytest.raises(DataError, match="NaN"):
            model.classify(nan)
    if getattr(model, "detects", not hasattr(model, "classify")):
        for image in images:
            for each in model.detect(image, -np.inf):
                assert np.isfinite(each.score) and each.width > 0 and each.height > 0
                assert -each.width < each.x < image.shape[1] and -each.height < each.y < image.shape[0]
        with pytest.raises(DataError, match="NaN"):
            model.detect(nan)
