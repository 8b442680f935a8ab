"""What photographs are varied with: light, and sheets of other pictures."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import convolve1d

from neuronet.vision import lighting
from neuronet.vision.mosaics import mosaic, scraps


@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 12))
def test_the_lighting_kernel_follows_its_formula(seed, rows, columns):
    rng = np.random.default_rng(seed)
    window, curve = rng.integers(0, 256, (1, rows, columns), np.uint8), rng.uniform(0, 255, (1, 256))
    blur, down, right, contrast, noise = rng.uniform([-0.1, -1, -1, 0.3, 0], [0.3, 1, 1, 1.5, 9])
    out, table = np.empty_like(window), lighting._noise()
    lighting._relight(
        window, curve.astype(np.float32), np.float32([[blur, down, right, contrast, noise, 5]]), table, out, 0, 1
    )
    expected, (y, x) = curve[0][window[0]], np.ogrid[:rows, :columns]
    for axis in (0, 1):
        expected = convolve1d(expected, [blur, 1 - 2 * blur, blur], axis, mode="nearest")
    expected *= contrast * np.exp(down * (y / rows - 0.5) + right * (x / columns - 0.5))
    expected += noise * table[5 : 5 + window.size].reshape(rows, columns)
    np.testing.assert_allclose(out[0], expected.clip(0, 255), atol=0.51)


def test_relit_copies_differ_but_still_show_the_picture():
    picture = np.random.default_rng(0).integers(40, 200, (6, 6), np.uint8).repeat(4, 0).repeat(4, 1)
    stack = np.stack([picture] * 50)
    copies = lighting.relit(stack, 0.5, np.random.default_rng(1))
    assert len(np.unique(copies, axis=0)) == 50
    assert np.median([np.corrcoef(each.ravel(), picture.ravel())[0, 1] for each in copies]) > 0.85
    np.testing.assert_array_equal(lighting.relit(stack, 0, np.random.default_rng(1)), stack)


@given(st.integers(0, 2**32), st.integers(1, 60))
def test_a_mosaic_is_filled_with_its_images_whatever_their_sizes(seed, side):
    rng = np.random.default_rng(seed)
    images = [np.full(rng.integers(1, 90, 2), level, np.uint8) for level in (11, 77, 201)]
    sheet = mosaic(images, side, rng)
    assert sheet.shape == (side, side) and set(sheet.ravel()) <= {11, 77, 201}


def test_scraps_are_too_small_to_hold_the_object():
    pieces = scraps([np.arange(200, dtype=np.uint8).reshape(10, 20)], 30, np.random.default_rng(0))
    assert {piece.shape for piece in pieces} == {(4, 8)} and len({piece[0, 0] for piece in pieces}) > 10
