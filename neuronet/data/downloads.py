"""Where the files of a data set are: the user's own copy, or a checked download kept in the user's cache."""

import os
from collections.abc import Callable
from pathlib import Path

from neuronet.data.files import cause
from neuronet.errors import DataError


def own_copy(*parts: str) -> Path | None:
    """This file or folder under the folder that NEURONET_DATA names, if it is there."""
    root = os.environ.get("NEURONET_DATA")
    return own if root and (own := Path(root, *parts).expanduser()).exists() else None


def download(name: str, url: str, sha256: str, unpack: bool = False) -> Path:
    """A file of the set `name`, fetched only once. With `unpack`, the folder that a zip or tar file is unpacked in."""
    import pooch

    folder, file = Path(pooch.os_cache("neuronet"), name), url.rpartition("/")[2]
    processor: Callable | None = None
    if unpack:
        processor = (pooch.Unzip if file.endswith(".zip") else pooch.Untar)(extract_dir="unpacked")
    advice = f"try again, or {'unpack' if unpack else 'put'} the file in $NEURONET_DATA/{name}/"
    try:
        pooch.retrieve(url, f"sha256:{sha256}", file, folder, processor)
    except OSError as error:
        raise DataError(f"{name}: cannot download {url} ({cause(error)}); {advice}") from error
    except ValueError as error:
        raise DataError(f"{name}: the download of {url} has the wrong checksum; {advice}") from error
    return folder / ("unpacked" if unpack else file)
