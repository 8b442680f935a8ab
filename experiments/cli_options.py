"""The arguments and options that several commands share."""

from collections.abc import Sequence
from typing import Annotated, Any

from typer import Argument, Option

from neuronet.errors import SettingError
lazy from neuronet.settings import assignments

_FORMS = "Image files, a folder of images or of class folders, an .npz file, IDX files, or mnist, usps or symbols."
Data = Annotated[list[str], Argument(metavar="DATA", help=_FORMS)]
ModelIn = Annotated[str, Argument(metavar="MODEL", help="A model file, or the name of one that ships: faces.")]
ModelOut = Annotated[str, Option("--out", "-o", metavar="MODEL", help="The model file to write.")]
Images = Annotated[list[str], Argument(metavar="IMAGE", help="Image files, folders, or any other DATA.")]
Target = Annotated[str | None, Option(metavar="CLASS", help="Evoke only this class, not each in turn.")]
Preset = Annotated[str, Option(metavar="NAME", help="book or tuned.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")]
Seed = Annotated[int, Option(metavar="N", help="Fixes every random choice.")]
Folder = Annotated[str, Option(metavar="DIR", help="Where to save the results.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]


def changes_of(texts: list[str] | None, options: Sequence[str]) -> dict[str, Any]:
    changes = assignments(texts or [])
    for name in options:
        if name in changes:
            raise SettingError(f"{name} is not a setting of this command; use --{name}")
    return changes
