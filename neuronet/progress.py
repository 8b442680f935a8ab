"""Progress bars for long work. They go to standard error, and only when that is a terminal or a notebook."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def progress(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Iterate over `items` under a bar that disappears when they end."""
    if len(items) > 1 and ((console := Console(stderr=True)).is_terminal or console.is_jupyter):
        return iter(track(items, description, console=console, transient=True))
    return iter(items)
