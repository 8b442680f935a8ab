"""Reading strings of symbols that touch, from Python and from the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.errors import DataError, SettingError
from neuronet.experiments.cli import main
from neuronet.reference.scenes import String
from neuronet.reference.scenes.storage import contents, rebuilt
from neuronet.vision.scoring import Truth, match

SMALL = {"views": 2500, "trees": 12, "locators": 8, "pool": 1024, "slices": 3}
TINY = {"views": 300, "trees": 4, "locators": 4, "pool": 256, "slices": 2, "rounds": 1}


def written(count, seed):
    """Lines of one to six dark digits, whose boxes overlap by up to two pixels, and their truths."""
    random, digits = np.random.default_rng(seed), neuronet.make_symbols(20, list("0247"), seed)
    images, truths = [], []
    for _ in range(count):
        chosen, image, left, boxes = (
            random.integers(80, size=random.integers(1, 7)),
            np.zeros((36, 200), np.uint8),
            4,
            [],
        )
        for digit in digits.images[chosen]:
            x, y, right, bottom = Image.fromarray(digit // 64).getbbox()
            place = image[2:34, left : left + right - x]
            np.maximum(place, digit[:, x:right], out=place)
            boxes.append((left, y + 2, right - x, bottom - y))
            left += right - x + random.integers(-2, 5)
        images.append(220 - image[:, : left + 6] // 2)
        truths.append(Truth(np.array(boxes), digits.labels[chosen]))
    return images, truths


@pytest.fixture(scope="module")
def reader():
    return neuronet.train_reader(*written(60, 0), **SMALL)


def test_strings_of_unknown_length_are_read_at_any_size_and_polarity(reader):
    images, truths = written(20, 1)
    for change in (lambda image: image, lambda image: ~image.repeat(2, axis=0).repeat(2, axis=1)):
        texts = [reader.read(change(image)).text for image in images]
        assert sum(text == "".join(truth.labels) for text, truth in zip(texts, truths, strict=True)) >= 17
    hits = [match(reader.detect(image), t.labels, t.places) for image, t in zip(images, truths, strict=True)]
    assert np.concatenate(hits).mean() > 0.9


def test_a_length_can_be_fixed(reader):
    image = next(image for image, truth in zip(*written(20, 1), strict=True) if len(truth) == 4)
    assert [len(reader.read(image, length).symbols) for length in (None, 2, 4, 100)] == [4, 2, 4, 0]
    assert len(reader.classified(image)) > 4
    with pytest.raises(SettingError, match="length must be a whole number from 1"):
        reader.read(image, 0)


@pytest.mark.parametrize("image", [np.zeros((1, 1)), np.full((40, 99), 200), 255 * np.eye(2, 300)])
def test_a_blank_or_tiny_image_holds_no_string(reader, image):
    image = image.astype(np.uint8)
    assert reader.read(image) == reader.read(image, 3) == String(()) and reader.detect(image) == []
    assert String(()).as_json() == {"file": None, "text": "", "score": 0, "symbols": []}


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ([Truth()] * 2, "1 images, but truth for 2"),
        ([Truth()], "no symbols to learn from"),
        ([Truth(np.ones((1, 4)))], "needs a box and a label"),
        ([Truth(np.array([[[0, 0], [5, 0], [2, 5]]]), ["1"])], "needs a box and a label"),
        ([Truth(np.full((1, 4), 9), ["1"])], "too few edges"),
    ],
)
def test_training_names_what_is_wrong(truth, message):
    with pytest.raises(DataError, match=message):
        neuronet.train_reader([np.zeros((30, 50), np.uint8)], truth)


@pytest.mark.parametrize("shapes", [np.zeros((2, 2)), np.zeros((0, 3)), np.full((2, 3), np.nan)])
def test_a_damaged_reader_is_refused(reader, shapes):
    header, arrays = contents(reader)
    with pytest.raises(DataError, match="slices"):
        rebuilt(header, arrays | {"shapes": shapes})


@pytest.fixture
def command(reader, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    reader.save("reader.model")
    Path("lines").mkdir()
    rows = []
    for number, (image, truth) in enumerate(zip(*written(3, 2), strict=True)):
        Image.fromarray(image).save(name := f"lines/{number}.png")
        rows += [",".join(map(str, [name, *box, label])) for box, label in zip(truth.places, truth.labels, strict=True)]
    Path("truth.csv").write_text("\n".join(rows))

    def run(line, status=0):
        with pytest.raises(SystemExit) as end:
            main(line.split())
        printed = capsys.readouterr()
        assert end.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_the_commands_train_and_read(command, reader):
    command("train reader lines --truth truth.csv -o new " + " ".join(f"--set {k}={v}" for k, v in TINY.items()))
    neuronet.train_reader(*written(3, 2), **TINY).save("expected")
    assert Path("new").read_bytes() == Path("expected").read_bytes()
    strings = [reader.read(f"lines/{number}.png") for number in range(3)]
    assert json.loads(command("read reader.model lines --json")) == [each.as_json() for each in strings]
    assert command("read reader.model lines/1.png").split()[3:5] == ["lines/1.png", strings[1].text]
    assert [len(each["text"]) for each in json.loads(command("read reader.model lines --length 1 --json"))] == [1] * 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("read faces lines", "faces cannot read strings"),
        ("read reader.model absent.png", "absent.png: no such file"),
        ("read reader.model lines --length 0", "length must be"),
        ("classify reader.model lines", "is a reader, which cannot classify; use `neuronet read`"),
        ("compare reader.model lines --json", "this model is a reader"),
        ("train reader lines --truth absent.csv -o new", "absent.csv: no such file"),
        ("train reader lines --truth truth.csv -o truth.csv", "one of the inputs"),
        ("train reader lines --truth truth.csv -o new --set data=1", "unknown setting 'data'"),
        ("train reader lines --truth truth.csv -o new --set overlap=2", "overlap must be from 0 to 1"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, line, message):
    before, (error,) = set(Path().iterdir()), command(line, status=1).splitlines()
    assert message in error and set(Path().iterdir()) == before
