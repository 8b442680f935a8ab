"""Progress bars for long work. They go to standard error, and only when that is a terminal or a notebook."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from threading import Lock

lazy from rich.console import Console
lazy from rich.progress import track

_SHOWING = Lock()  # one bar at a time: work inside other work, or in another thread, gets none


def _can_show() -> bool:
    # Without ipywidgets, a notebook would get a warning in place of the bar.
    console = Console(stderr=True)
    return find_spec("ipywidgets") is not None if console.is_jupyter else console.is_terminal


def progress[Item](items: Sequence[Item], description: str, least: int = 2) -> Iterator[Item]:
    """Iterate over `items`, under a bar that disappears at the end if there are at least `least` of them."""
    if len(items) >= least and _can_show() and _SHOWING.acquire(blocking=False):
        try:
            yield from track(items, description, console=Console(stderr=True), transient=True)
        finally:
            _SHOWING.release()
    else:
        yield from items
