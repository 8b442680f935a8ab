import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from neuronet.data.images import load_image, load_images
from neuronet.errors import DataError

PICTURE = np.random.default_rng(0).integers(256, size=(17, 23), dtype=np.uint8)
FORMS = {
    "int64": lambda a: a.astype(np.int64),
    "uint16": lambda a: a.astype(np.uint16),
    "16 bits": lambda a: a.astype(np.uint16) * 257,
    "big-endian": lambda a: (a.astype(np.uint16) * 257).astype(">u2"),
    "unit float": lambda a: a / 255,
    "half float": lambda a: (a / 255).astype(np.float16),
    "float": lambda a: a.astype(np.float32),
    "fortran": np.asfortranarray,
    "one channel": lambda a: a[..., None],
    "rgb": lambda a: np.stack([a, a, a], axis=-1),
    "rgba float": lambda a: np.stack([a, a, a, np.full_like(a, 255)], axis=-1) / 255,
}


@pytest.mark.parametrize("form", FORMS)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9)).filter(lambda a: a.max() != 1))
def test_every_kind_of_array_gives_the_same_bytes(form, picture):
    image = load_image(FORMS[form](picture))
    assert image.dtype == np.uint8 and image.flags.c_contiguous
    np.testing.assert_array_equal(image, picture)
    np.testing.assert_array_equal(load_images(FORMS[form](np.stack([picture, picture]))), [picture, picture])


@pytest.mark.parametrize(
    "name",
    [f"{mode}.png" for mode in ("L", "LA", "P", "RGB", "RGBA", "16")]
    + [f"{mode}.tif" for mode in ("CMYK", "F", "I", "16")]
    + ["L.pgm", "16.pgm", "RGB.ppm", "L.bmp", "P.gif"],
)
def test_every_kind_of_file_gives_the_same_bytes(tmp_path, name):
    mode = name.split(".")[0]
    image = Image.fromarray(PICTURE.astype(np.uint16) * 257) if mode == "16" else Image.fromarray(PICTURE).convert(mode)
    image.save(tmp_path / name)
    np.testing.assert_array_equal(load_image(tmp_path / name), PICTURE)
    np.testing.assert_array_equal(load_image(image), PICTURE)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_deep_data_keeps_its_contrast(tmp_path, bits):
    Image.fromarray(np.rint(PICTURE / 255 * (2**bits - 1)).astype(np.uint16)).save(tmp_path / "deep.png")
    np.testing.assert_array_equal(load_image(tmp_path / "deep.png"), PICTURE)


def test_colour_is_the_same_from_an_array_and_from_pillow():
    colour = np.random.default_rng(1).integers(256, size=(5, 7, 3), dtype=np.uint8)
    np.testing.assert_array_equal(load_image(colour), Image.fromarray(colour).convert("L"))


@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_a_transparent_ground_stays_visible(tmp_path, ink):
    Image.fromarray(np.dstack([np.full_like(PICTURE, ink)] * 3 + [PICTURE])).save(tmp_path / "ink.png")
    np.testing.assert_array_equal(load_image(tmp_path / "ink.png"), PICTURE if ink else 255 - PICTURE)


def test_transparent_palette_entry(tmp_path):
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([0] * 6)
    image.save(tmp_path / "black.png", transparency=0)
    assert load_image(tmp_path / "black.png").tolist() == [[255, 0]]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_rotation(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PICTURE).save(turned := tmp_path / f"turned.{suffix}", exif=exif)
    Image.fromarray(PICTURE).save(plain := tmp_path / f"plain.{suffix}")
    np.testing.assert_array_equal(load_image(turned), np.rot90(load_image(plain), -1))
    np.testing.assert_array_equal(load_image(Image.open(io.BytesIO(turned.read_bytes()))), load_image(turned))


def test_bool_and_floats_that_overshoot():
    assert load_image(np.array([[True, False]])).tolist() == [[255, 0]]
    assert load_image(np.array([[-0.05, 0.2, 1.1]])).tolist() == [[0, 51, 255]]
    assert load_image(np.array([[-9.0, 51, 270]])).tolist() == [[0, 51, 255]]


def test_ready_arrays_are_not_copied():
    stack = np.stack([PICTURE, PICTURE])
    assert load_image(PICTURE) is PICTURE
    assert load_images(stack) is stack


def test_a_stack_has_one_range():
    assert load_images(np.array([[[1.0]], [[200.0]]])).ravel().tolist() == [1, 200]


def test_mixed_sizes_give_a_list():
    assert load_images([PICTURE, PICTURE / 255]).shape == (2, 17, 23)
    assert [image.shape for image in load_images([PICTURE, PICTURE.T])] == [(17, 23), (23, 17)]


def test_further_frames_are_reported(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "film.tif", append_images=[Image.fromarray(255 - PICTURE)], save_all=True)
    with pytest.warns(UserWarning, match="first of its frames"):
        np.testing.assert_array_equal(load_image(tmp_path / "film.tif"), PICTURE)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([[0, np.nan]], "NaN"),
        ([[0, np.inf]], "infinite"),
        ([[-1.0, 1.0]], "from -1 to 1"),
        ([[0, 70000]], "scale them"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
        (np.zeros(4), "shape"),
        (np.zeros((3, 8, 8)), "shape"),
        ([[1j]], "real numbers"),
    ],
)
def test_bad_arrays(array, message):
    with pytest.raises(DataError, match=message):
        load_image(np.array(array))


def encoded(format):
    Image.fromarray(PICTURE).save(buffer := io.BytesIO(), format)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"just some text", "not an image"),
        (encoded("png")[:200], "truncated"),
        (encoded("jpeg")[:-100], "truncated"),
        (b"P5 100000 100000 255 abc", "over the limit of 178,956,970 pixels"),
    ],
    ids=["missing", "empty", "text", "png", "jpeg", "huge"],
)
def test_bad_files(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(DataError, match=rf"bad\.png: .*{message}"):
        load_image(tmp_path / "bad.png")


@given(st.sampled_from([(1, 1), (16, 193), (5, 63), (5, 64), (5, 65), (3, 3), (4, 4)]))
def test_shapes_are_kept(shape):
    assert load_image(np.ones(shape)).shape == shape
