import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neuronet.errors import DataError, SettingError
from neuronet.vision.pyramid import pyramid, scale_range

shapes = st.tuples(st.integers(1, 80), st.integers(1, 150))


def noise(shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@given(shapes, st.floats(0.56, 3))
def test_one_step_is_an_antialiased_bilinear_resize(shape, scale):
    image = noise(shape)
    (level,) = pyramid(image, [scale])
    expected = Image.fromarray(image.astype(np.float32)).resize(level.shape[::-1], Image.Resampling.BILINEAR)
    assert np.abs(level - np.asarray(expected)).max() <= 3  # weights and both passes are rounded to 8 bits


@given(shapes, st.lists(st.floats(0.001, 3), max_size=5), st.integers(0, 255))
def test_sizes_are_as_promised_and_flat_images_stay_flat(shape, scales, grey):
    scales.sort(reverse=True)
    for level, scale in zip(pyramid(np.full(shape, grey, np.uint8), scales), scales, strict=True):
        assert level.shape == tuple(max(1, round(side * scale)) for side in shape)
        assert level.dtype == np.uint8 and level.flags.c_contiguous and (level == grey).all()


def test_pixel_centres_do_not_drift():
    ramp = np.tile(np.arange(251, dtype=np.uint8), (40, 1))
    scales = [1.7, *scale_range(1, 0.3, 1.2), 0.06]
    for level in pyramid(ramp, scales) + [level.T for level in pyramid(ramp.T, scales)]:
        columns = level.shape[1]
        errors = (level - ((np.arange(columns) + 0.5) * 251 / columns - 0.5))[:, 3:-3]
        assert abs(errors.mean()) < 0.5 and np.abs(errors).max() < 2


def test_a_large_jump_does_not_alias():
    stripes = np.tile(np.array([0, 0, 255], np.uint8), (90, 100))
    assert np.abs(pyramid(stripes, [0.11])[0][:, 1:-1].astype(int) - 85).max() <= 3


def test_enlargements_do_not_blur_the_levels_below():
    image = noise((30, 40))
    _, same, smaller = pyramid(image, [2, 1, 0.75])
    assert same is image
    assert np.array_equal(smaller, pyramid(image, [0.75])[0])


def test_scale_range_includes_both_ends_when_they_fit():
    assert scale_range(2, 0.25, 2) == (2, 1, 0.5, 0.25)
    assert len(scale_range(1, 0.75**5, 4 / 3)) == 6
    assert scale_range(1, 0.9, 1.2) == scale_range(1, 1, 1.2) == (1,)


def test_bad_input_is_refused():
    for arguments in [(1, 0.5, 1), (1, 0, 2), (0.5, 1, 2)]:
        with pytest.raises(SettingError):
            scale_range(*arguments)
    for scales in [[0.5, 1], [1, 0], [np.nan]]:
        with pytest.raises(SettingError):
            pyramid(noise((4, 4)), scales)
    with pytest.raises(DataError):
        pyramid(np.zeros((4, 4)), [1])
