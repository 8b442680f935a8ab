"""One HTML file that holds a recording, the script and the styles."""

import base64
import hashlib
import html
import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from neuronet.data.files import FilePath, atomic, check_writable
from neuronet.errors import DataError

_MARK = b"<!doctype html>\n<!-- Written by neuronet, which may replace it. -->\n"
_SCRIPTS = ("recording", "afferents", "pictures", "stage", "unit", "panels", "course", "main")


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def check_page_path(path: FilePath) -> None:
    """Refuse to write a page where it cannot go, or over anything but an earlier page."""
    check_writable(path)
    if Path(path).exists():
        with Path(path).open("rb") as file:
            if file.read(len(_MARK)) != _MARK:
                raise DataError(f"{path}: not a page of neuronet; it is left as it is, so write the page elsewhere")


@dataclass(frozen=True, repr=False)
class Page:
    """An interactive page. `save` it, or leave it as the value of a notebook's cell."""

    title: str
    html: str

    @classmethod
    def of(cls, title: str, recording: dict[str, Any]) -> Page:
        title = title.encode(errors="replace").decode()  # a file name need not be valid text
        script, style = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS), _asset("page.css")
        # With no "<" in it, no name can end the element that holds it.
        data = json.dumps(recording, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        policy = f"default-src 'none'; script-src 'sha256-{_digest(script)}'; style-src 'sha256-{_digest(style)}'"
        parts = {"title": html.escape(title), "policy": policy, "style": style, "script": script, "data": data}
        return cls(title, _MARK.decode() + Template(_asset("page.html")).substitute(parts))

    def save(self, path: FilePath) -> None:
        """Write the file. It may replace an earlier page, but nothing else."""
        check_page_path(path)
        with atomic(path) as file:
            file.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<Page {self.title!r}: {len(self.html) / 1e6:.1f} MB>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" title="{html.escape(self.title)}" '
            f'style="width:100%;height:860px;border:0" srcdoc="{html.escape(self.html)}"></iframe>'
        )
