"""Files that Pillow reads but cannot write, so they are put together here."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from neuronet.data.images import load_image
from neuronet.errors import DataError

PICTURE = np.random.default_rng(0).integers(256, size=(17, 23), dtype=np.uint8)
COLOUR = np.random.default_rng(1).integers(256, size=(17, 23, 3), dtype=np.uint8)


def png(pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 16, {3: 2, 4: 6}[pixels.shape[2]], 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def tiff(pixels, order="<", planar=False, deflate=False, photometric=2):
    planes = pixels.transpose(2, 0, 1) if planar else [pixels]
    strips = [(zlib.compress if deflate else bytes)(plane.astype(f"{order}u2").tobytes()) for plane in planes]
    starts = np.cumsum([8, *map(len, strips)]).tolist()
    (rows, columns, channels), body, entries = pixels.shape, b"".join(strips), b""
    tags = {256: [columns], 257: [rows], 258: [16] * channels, 259: [8 if deflate else 1], 262: [photometric]}
    tags |= {273: starts[:-1], 277: [channels], 278: [rows], 279: list(map(len, strips)), 284: [1 + planar]}
    for tag, values in tags.items():
        entries += struct.pack(f"{order}HHII", tag, 4, len(values), values[0] if len(values) == 1 else 8 + len(body))
        body += struct.pack(f"{order}{len(values)}I", *values)
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return head + body + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


DEEP = {
    "png": png,
    "png with alpha": lambda a: png(np.dstack([a, np.full_like(a[..., 0], 65535)])),
    "ppm": lambda a: b"P6 23 17 65535 " + a.astype(">u2").tobytes(),
    "tiff": tiff,
    "big-endian tiff": lambda a: tiff(a, ">"),
    "planar tiff": lambda a: tiff(a, planar=True),
    "deflated tiff": lambda a: tiff(a, ">", deflate=True),
}


@pytest.mark.parametrize("form", DEEP)
@pytest.mark.parametrize("gain", [1, 16, 257], ids=["8 bits", "12 bits", "16 bits"])
def test_colour_in_16_bits_keeps_its_contrast(tmp_path, form, gain):
    (path := tmp_path / "deep").write_bytes(DEEP[form](COLOUR.astype(np.uint16) * gain))
    np.testing.assert_array_equal(load_image(path), load_image(COLOUR))
    with Image.open(path) as image:
        np.testing.assert_array_equal(load_image(image), load_image(COLOUR))


def test_a_deep_tiff_in_which_white_is_zero(tmp_path):
    (tmp_path / "film.tif").write_bytes(tiff(65535 - PICTURE[..., None].astype(np.uint16) * 257, photometric=0))
    np.testing.assert_array_equal(load_image(tmp_path / "film.tif"), PICTURE)


@pytest.mark.parametrize("gain", [256, 257])
def test_a_dark_picture_widened_to_16_bits_stays_dark(gain):
    np.testing.assert_array_equal(load_image((PICTURE // 8).astype(np.uint16) * gain), PICTURE // 8)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    list(enumerate([PICTURE, PICTURE[:, ::-1], PICTURE[::-1, ::-1], PICTURE[::-1]], 1))
    + list(enumerate([PICTURE.T, PICTURE.T[::-1], PICTURE.T[::-1, ::-1], PICTURE.T[:, ::-1]], 5)),
    ids=range(1, 9),
)
def test_every_orientation(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(path := tmp_path / f"turned.{suffix}", exif=exif)
    np.testing.assert_array_equal(load_image(path), PICTURE)
    with Image.open(path) as image:
        np.testing.assert_array_equal(load_image(image), PICTURE)


def test_a_tag_of_the_wrong_type_does_not_stop_the_turn(tmp_path):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x011A: 72.0})
    as_text = exif.tobytes().replace(b"\x01\x1a\0\x05\0\0\0\x01", b"\x01\x1a\0\x02\0\0\0\x04")
    assert as_text != exif.tobytes()
    Image.fromarray(PICTURE).save(tmp_path / "odd.jpg", exif=as_text)
    Image.fromarray(PICTURE).save(tmp_path / "plain.jpg")
    np.testing.assert_array_equal(load_image(tmp_path / "odd.jpg"), np.rot90(load_image(tmp_path / "plain.jpg"), -1))


def test_lab_gives_its_lightness():
    flat = Image.new("L", PICTURE.shape[::-1], 128)
    np.testing.assert_array_equal(load_image(Image.merge("LAB", [Image.fromarray(PICTURE), flat, flat])), PICTURE)


def test_postscript_is_never_run(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "figure.png", "eps")
    with pytest.raises(DataError, match="PostScript is a program"):
        load_image(tmp_path / "figure.png")


@pytest.mark.parametrize(("source", "message"), [(None, "not NoneType"), ([[1, 2], [3]], "rows differ in length")])
def test_what_is_no_image(source, message):
    with pytest.raises(DataError, match=message):
        load_image(source)
