"""Where the files of a data set are: the user's own copy, or a checked download kept in the user's cache."""

import os
import tempfile
from pathlib import Path

lazy import pooch
lazy from requests import exceptions  # pooch's client

from neuronet.data.files import cause
from neuronet.errors import DataError


def own_copy(*parts: str) -> Path | None:
    """This file or folder under the folder that NEURONET_DATA names, if it is there."""
    root = os.environ.get("NEURONET_DATA")
    return own if root and (own := Path(root, *parts).expanduser()).exists() else None


def download(name: str, url: str, sha256: str, unpack: bool = False) -> Path:
    """A file of the set `name`, fetched only once. With `unpack`, the folder that a zip or tar file is unpacked in."""
    folder, file = Path(pooch.os_cache("neuronet"), name), url.rpartition("/")[2]
    by_hand = f"or {'unpack' if unpack else 'put'} the file in $NEURONET_DATA/{name}/"
    try:
        path = Path(pooch.retrieve(url, f"sha256:{sha256}", file, folder))
        return _unpacked(path) if unpack else path
    except OSError as error:
        raise DataError(f"{name}: cannot download {url}: {_advice(error, folder)}, {by_hand}") from error
    except ValueError as error:
        raise DataError(f"{name}: the download of {url} has the wrong checksum; try again, {by_hand}") from error


def _unpacked(archive: Path) -> Path:
    """The folder appears only when it is whole."""
    if not (target := archive.with_name("unpacked")).exists():
        with tempfile.TemporaryDirectory(".partial", ".", archive.parent) as scratch:
            partial = Path(scratch, "unpacked")
            (pooch.Unzip if archive.suffix == ".zip" else pooch.Untar)(extract_dir=partial)(str(archive), "fetch", None)
            try:
                partial.rename(target)
            except OSError:
                if not target.exists():  # or else another process was quicker
                    raise
    return target


def _advice(error: OSError, cache: Path) -> str:
    """What went wrong and what to do. The HTTP library's own messages run to several lines of its internals."""
    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            return f"the server answered {response.status_code}; try again later"
        case exceptions.ChunkedEncodingError():
            return "the connection was cut; try again"
        case exceptions.SSLError():
            return "the secure connection failed; check the system's certificates and proxy"
        case exceptions.RequestException():
            return "the server cannot be reached; check the network and try again"
    return f"{cache} cannot be written ({cause(error)}); make room there or give permission"
