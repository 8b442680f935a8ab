import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from neuronet.errors import DataError, SettingError
from neuronet.vision.framing import Framing


def ell(height, width):
    """An L, whose centre of mass is far from the centre of its box."""
    figure = np.zeros((height, width), np.uint8)
    figure[:, : height // 5] = figure[-(height // 5) :] = 255
    return figure


def placed(figure, shape, centring="mass"):
    middle = np.argwhere(figure).mean(0) if centring == "mass" else (np.array(figure.shape) - 1) / 2
    top, left = np.rint((np.array(shape) - 1) / 2 - middle).astype(int)
    image = np.zeros(shape, np.uint8)
    image[top : top + figure.shape[0], left : left + figure.shape[1]] = figure
    return image


def figures(side=28, height=16, centring="mass"):
    turns = [np.rot90(ell(height, height * 3 // 4), turn) for turn in range(4)]
    return np.stack([placed(figure, (side, side), centring) for figure in turns])


def photographs(*shape):
    return np.random.default_rng(0).integers(0, 256, (6, *shape), np.uint8)


def ink_box(image):
    ink = np.argwhere(image > 127)
    return ink.min(0), ink.max(0) + 1


DIGITS = Framing.learn(figures())


@pytest.mark.parametrize("side", [28, 30, 32])
def test_images_near_the_grid_size_are_only_padded(side):
    images, margin = figures(side), (32 - side) // 2
    framing = Framing.learn(images)
    assert (framing.grid, framing.size, framing.scale, framing.ground) == ((32, 32), (side, side), 1, 0)
    assert np.array_equal(framing(images), np.pad(images, [(0, 0), (margin, margin), (margin, margin)]))
    assert np.array_equal(framing(list(images)), framing(images))


def test_padding_is_the_ground_or_else_the_edge():
    paper = 220 - figures() // 2
    assert np.array_equal(Framing.learn(paper)(paper)[0], np.pad(paper[0], 2, constant_values=220))
    photos = photographs(28, 28)
    assert Framing.learn(photos).ground is None
    assert np.array_equal(Framing.learn(photos)(photos)[0], np.pad(photos[0], 2, "edge"))


@pytest.mark.parametrize(
    ("size", "square", "grid"),
    [
        ((40, 100), False, (14, 32)),
        ((128, 64), False, (32, 16)),
        ((40, 100), True, (32, 32)),
        ((100, 95), False, (32, 32)),
        ((19, 19), False, (32, 32)),
        ((2, 300), False, (8, 32)),
    ],
)
def test_the_grid_follows_the_shape_of_the_data(size, square, grid):
    framing = Framing.learn(photographs(*size), square=square)
    assert (framing.grid, framing.size, framing.scale) == (grid, size, 32 / max(size))
    assert framing(photographs(*size)).shape == (6, *grid)


def test_photographs_of_any_size_are_resized_whole():
    framing = Framing.learn(photographs(64, 64))
    for photo in (photographs(64, 64)[0], photographs(90, 90)[0]):
        assert np.array_equal(framing([photo])[0], Image.fromarray(photo).resize((32, 32)))


def test_small_figures_are_enlarged_but_kept_off_the_border():
    images = np.stack([placed(ell(16, width), (16, 16), "box") for width in (6, 8, 10)])
    for image in Framing.learn(images)(images):
        first, last = ink_box(image)
        assert 20 <= last[0] - first[0] <= 24


@pytest.mark.parametrize("centring", ["mass", "box"])
@pytest.mark.parametrize(("paper", "pen"), [(180, 70), (110, 20), (40, 200)])
def test_a_picture_on_noisy_paper_comes_out_like_the_training_images(centring, paper, pen):
    images = figures(centring=centring)
    framing = Framing.learn(images)
    assert (framing.centring, framing.extent) == (centring, 16)
    ink = np.zeros((200, 300))
    ink[90:186, 200:272] = np.kron(ell(16, 12), np.ones((6, 6))) / 255
    ink[10:12, 10:12] = 1  # dirt
    levels = paper + (pen - paper) * ink + np.linspace(-12, 12, 300) + np.random.default_rng(0).normal(0, 6, ink.shape)
    result, expected = framing([levels.clip(0, 255).astype(np.uint8)])[0], framing(images)[0]
    assert np.allclose(ink_box(result), ink_box(expected), atol=1)
    assert np.corrcoef(result.ravel(), expected.ravel())[0, 1] > 0.9
    assert (np.median(result), result.max()) == (0, 255)


@pytest.mark.parametrize("images", [figures(), 255 - figures()], ids=["light ink", "dark ink"])
def test_opposite_polarity_is_inverted_image_by_image(images):
    framing = Framing.learn(images)
    mixed = np.concatenate([images[:2], 255 - images[2:]])
    mixed.flags.writeable = False
    assert np.array_equal(framing(mixed), framing(images))
    scene = np.tile(images[0], (5, 7))
    assert framing.polarity(scene) is scene
    assert np.array_equal(framing.polarity(255 - scene), scene)


def test_inverted_grey_paper_gets_no_frame():
    assert np.array_equal(DIGITS(200 - figures() // 2), DIGITS(figures() // 2))


def test_photographs_are_never_inverted():
    scene = np.full((9, 9), 255, np.uint8)
    assert Framing.learn(photographs(32, 32)).polarity(scene) is scene


def test_training_images_may_have_mixed_sizes():
    images = [image for side in (40, 56, 90) for image in figures(side, side // 2)]
    framing = Framing.learn(images)
    assert (framing.size, framing.ground) == ((56, 56), 0)
    for image in framing(images):
        first, last = ink_box(image)
        assert abs((last - first).max() - 16) <= 1


@pytest.mark.parametrize("shape", [(1, 1), (28, 28), (200, 300), (1, 50_000)])
@pytest.mark.parametrize("level", [0, 255])
def test_blank_images_stay_blank(shape, level):
    blank = np.full((1, *shape), level, np.uint8)
    assert not DIGITS(blank).any()
    assert (Framing.learn(blank)(blank) == level).all()


@given(st.lists(st.tuples(st.integers(1, 70), st.integers(1, 70)), min_size=1, max_size=4), st.floats(0, 1))
def test_any_images_are_framed_as_they_would_be_alone(shapes, density):
    rng = np.random.default_rng(0)
    images = [(rng.random(shape) < density**3).astype(np.uint8) * 255 for shape in shapes]
    for framing in (DIGITS, Framing.learn(images)):
        together = framing(images)
        assert (together.shape, together.dtype) == ((len(images), *framing.grid), np.uint8)
        assert np.array_equal(together, [framing(image[None])[0] for image in images])


def written(width=3, shape=(300, 400), top=120, left=230, height=120):
    """The share of ink at each pixel of a page with a zigzag on it."""
    page = Image.new("L", shape[::-1])
    points = np.array([(0, 0), (0.7, 0), (0.1, 1), (0.8, 1)]) * height + (left, top)
    ImageDraw.Draw(page).line(points.ravel().tolist(), 255, width, "curve")
    return np.asarray(page) / 255


def grey(levels, noise=2):
    return (levels + np.random.default_rng(0).normal(0, noise, levels.shape)).clip(0, 255).astype(np.uint8)


ZIGZAG = np.asarray(Image.fromarray(grey(255 * written(13, (168, 168), 28, 40, 110), 0)).reduce(6))
PEN = Framing.learn(ZIGZAG[None])
Y, X = np.indices((300, 400))
PAPERS = {
    "even": 200,
    "lamp": 230 - ((X - 100) ** 2 + (Y - 80) ** 2) / 1200,
    "shadow": 165 + 45 * np.tanh((X - 0.4 * Y - 190) / 12),
    "table": np.where((X + 0.1 * Y > 120) & (X < 370) & (Y > 40) & (Y < 280), 210, 50),
    "scanner's edge": np.where(X < 5, 20, 240),
    "ruled": np.where(Y % 40 < 2, 175, 215),
    "dirty": np.where((X % 67 - 30) ** 2 + (Y % 53 - 20) ** 2 < 3, 40, 220),
}


def likeness(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


@pytest.mark.parametrize("paper", PAPERS)
@pytest.mark.parametrize("chalk", [False, True])
def test_a_thin_pen_on_any_paper_comes_out_like_the_training_images(paper, chalk):
    picture = grey(PAPERS[paper] * (1 - 0.8 * written()))
    assert likeness(PEN([255 - picture if chalk else picture]), PEN(ZIGZAG[None])) > 0.9


def test_a_small_figure_on_a_large_page():
    picture = grey(255 - 255 * written(1, (1700, 2400), 900, 300, 30), 0)
    assert likeness(PEN([picture]), PEN(ZIGZAG[None])) > 0.85


def test_far_dots_stay_one_figure():
    picture = np.full((120, 150), 255, np.uint8)
    picture[20:30, 50:60] = picture[70:80, 25:35] = picture[70:80, 75:85] = 0
    np.testing.assert_array_equal(PEN([picture]), replace(PEN, boldness=0)([picture]))


def test_at_the_training_size_only_the_other_polarity_is_put_in_place():
    moved = np.roll(ZIGZAG, (3, -4), (0, 1))[None]
    assert likeness(PEN(255 - moved), PEN(ZIGZAG[None])) > 0.95
    np.testing.assert_array_equal(PEN(moved)[0], np.pad(moved[0], 2))


def test_a_solid_object_is_not_taken_for_a_sheet_of_paper():
    box = np.zeros((28, 28), np.uint8)
    box[4:24, 5:23], box[9:19, 13:15] = 200, 60
    framing = Framing.learn(box[None])
    assert framing.boldness == 0 < PEN.boldness
    assert likeness(framing([np.pad(box.repeat(4, 0).repeat(4, 1), [(3, 50), (20, 9)])]), framing(box[None])) > 0.95


def test_a_page_of_pencil_is_searched_as_bold_light_writing():
    page = grey(np.where(X > 380, 255, 140) * (1 - 0.25 * written()))
    assert likeness(scene := PEN.polarity(page), written(11)) > 0.8
    assert (np.median(scene), scene.max()) == (0, 255)
    assert replace(PEN, boldness=0).polarity(page) is page  # as in files that do not record their strokes


@pytest.mark.parametrize("field", [{"grid": (32, 10**6)}, {"scale": 1e6}, {"size": (0, 28)}, {"centre": (np.nan, 1)}])
def test_an_impossible_framing_is_refused(field):
    with pytest.raises((DataError, SettingError)):
        replace(DIGITS, **field)


def test_a_framing_survives_json():
    for framing in (DIGITS, Framing.learn(figures(20, 14, "box")), Framing.learn(photographs(40, 100))):
        assert Framing(**json.loads(json.dumps(asdict(framing)))) == framing


@given(st.integers(1, 90), st.integers(1, 90), st.lists(st.tuples(*[st.integers(0, 255)] * 5), max_size=5))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_patches_are_framed_and_searched(rows, columns, patches):
    picture = np.full((rows, columns), 200, np.uint8)
    for top, left, height, width, level in patches:
        picture[top % rows :, left % columns :][: height // 3 + 1, : width // 3 + 1] = level
    assert PEN([picture]).shape == (1, 32, 32)
    assert (PEN.polarity(picture).shape, PEN.polarity(picture).dtype) == (picture.shape, np.uint8)


def test_bad_input_is_refused():
    with pytest.raises(DataError, match="no images"):
        Framing.learn([])
    with pytest.raises(SettingError, match="even"):
        Framing.learn(figures(), side=31)
    with pytest.raises(DataError, match="uint8"):
        DIGITS(figures() / 255)
