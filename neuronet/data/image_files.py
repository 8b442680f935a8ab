"""The pixels of an image file or a PIL image, the way up that a viewer shows them and at their full depth."""

import re
import sys
import warnings
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from neuronet.data.files import FilePath, cause, reading
from neuronet.errors import DataError

FORMATS = "PNG, JPEG, TIFF, BMP, GIF, PNM, WebP, AVIF or JPEG 2000"
_TAG = ExifTags.Base
_DEEP_COLOUR = re.compile("(RGB[AX]?|[RGBA]);16[BLN]")
_ROOMY = 64  # high bytes below this leave two or more of the 16 bits unused


def read_pixels(path: FilePath) -> np.ndarray:
    """Grey or RGBA, or RGB if it is of 16 bits."""
    with reading(path, "an image") as file:
        try:
            image = _opened(file)
        except UnidentifiedImageError:
            raise DataError(f"{path}: not an image in {FORMATS}, or its header is damaged") from None
        except Image.DecompressionBombError:
            limit = f"the limit of {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels"
            raise DataError(f"{path}: over {limit}; shrink it, or raise PIL.Image.MAX_IMAGE_PIXELS") from None
        # A phone's JPEG (MPO) has further frames too, but they are previews and depth maps.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            warnings.warn(f"{path}: only the first of its frames is used", stacklevel=2)
        return _decoded(image, file)


def pixels_of(image: Image.Image, name: str) -> np.ndarray:
    """The same for an image that the caller opened or made."""
    try:
        # Until it is decoded, it can be read like a path. Pillow 13 scrambles a turned TIFF that it maps by name.
        unread = isinstance(image, ImageFile.ImageFile) and image.tile and not image.tell()
        if unread and image.format in ("PNG", "PPM", "TIFF") and (file := getattr(image, "fp", None)):
            return _decoded(_opened(file), file)
        return _array(as_viewed(image))
    except (OSError, SyntaxError, ValueError) as error:
        raise DataError(f"{getattr(image, 'filename', '') or name}: cannot be read: {cause(error)}") from error


def as_viewed(image: Image.Image) -> Image.Image:
    """Turned as its EXIF says. Other tags are dropped first: Pillow would write them again, and fail on bad ones."""
    image.load()
    if (orientation := image.getexif().get(_TAG.Orientation, 1)) == 1:
        return image
    bare = image.copy()
    bare.info = {key: value for key, value in image.info.items() if key == "transparency"}
    bare.getexif()[_TAG.Orientation] = orientation
    ImageOps.exif_transpose(bare, in_place=True)
    return bare


def _opened(file: IO[bytes]) -> ImageFile.ImageFile:
    image = Image.open(file)
    if image.format == "EPS":  # Pillow would run it through Ghostscript.
        raise ValueError("PostScript is a program; save the picture as PNG")
    tags = getattr(image, "tag_v2", {})
    for index, tile in enumerate(image.tile):
        if tile.codec_name == "ppm" and tile.args == ("RGB", 65535):
            image.tile[index] = tile._replace(codec_name="raw", args="RGB;16B")
        elif _layout(tile) in tuple("RGBA") and tags.get(_TAG.BitsPerSample, (8,))[0] == 16:
            # Pillow takes the planes of a TIFF for 8-bit ones.
            image.tile[index] = _laid_out(tile, f"{_layout(tile)};16{'B' if tags.prefix == b'MM' else 'L'}")  # type: ignore[union-attr]
    return image


def _decoded(image: ImageFile.ImageFile, file: IO[bytes]) -> np.ndarray:
    deep = any(_DEEP_COLOUR.fullmatch(_layout(tile)) for tile in image.tile)
    white_is_zero = image.mode == "I;16" and getattr(image, "tag_v2", {}).get(_TAG.PhotometricInterpretation) == 0
    viewed = as_viewed(image)
    if deep and (high := np.array(viewed))[..., :3].max() < _ROOMY:
        return high.astype(np.uint16) << 8 | _low_bytes(file)
    return ~_array(viewed) if white_is_zero else _array(viewed)  # Pillow inverts only up to 8 bits.


def _low_bytes(file: IO[bytes]) -> np.ndarray:
    """Pillow keeps only the high byte of 16-bit colour. Told the opposite byte order, it keeps the low one."""
    image = _opened(file)
    for index, tile in enumerate(image.tile):
        layout = _layout(tile).replace("N", sys.byteorder[0].upper())
        image.tile[index] = _laid_out(tile, layout[:-1] + ("L" if layout.endswith("B") else "B"))
    return np.array(as_viewed(image))


def _layout(tile: ImageFile._Tile) -> str:
    """Pillow's "raw mode": how its decoder is told that the bytes of a pixel lie."""
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)


def _laid_out(tile: ImageFile._Tile, layout: str) -> ImageFile._Tile:
    return tile._replace(args=(layout, *tile.args[1:]) if isinstance(tile.args, tuple) else layout)


def _array(image: Image.Image) -> np.ndarray:
    if image.mode[0] in "IF":  # Pillow's conversions would clip these deep modes at 255.
        return np.array(image)
    if image.mode == "LAB":
        return np.array(image.getchannel("L"))
    return np.array(image.convert("RGBA" if image.has_transparency_data else "L"))
