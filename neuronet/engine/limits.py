"""Refusing what cannot fit, before anything is allocated."""

import os

from neuronet.errors import TooLargeError

_ASSUMED = 16 << 30  # where the system does not say


def memory() -> int:
    """The machine's memory in bytes."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else _ASSUMED


def require_memory(size: int, what: str, advice: str = "") -> None:
    """Refuse a request for more than half of the machine's memory."""
    if size > 1 << 28 and size > memory() // 2:
        limit = memory() / 2e9
        raise TooLargeError(f"{what} would take {size / 1e9:,.1f} GB, and the limit here is {limit:,.1f} GB{advice}")
