"""Progress bars for long work. They go to standard error, and only when that is a terminal or a notebook."""

from collections.abc import Iterator, Sequence
from threading import Lock
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

_SHOWING = Lock()  # one bar at a time: work inside other work, or in another thread, gets none


def progress(items: Sequence[Item], description: str, least: int = 2) -> Iterator[Item]:
    """Iterate over `items`, under a bar that disappears at the end if there are at least `least` of them."""
    seen = len(items) >= least and ((console := Console(stderr=True)).is_terminal or console.is_jupyter)
    if seen and _SHOWING.acquire(blocking=False):
        try:
            yield from track(items, description, console=console, transient=True)
        finally:
            _SHOWING.release()
    else:
        yield from items
