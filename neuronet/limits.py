"""Refusing what cannot fit, before anything is allocated."""

import os
import sys
from contextlib import suppress
from pathlib import Path
lazy import resource  # Windows has none

from neuronet.errors import TooLargeError

_ASSUMED = 16 << 30  # where the system does not say
_ALWAYS = 1 << 28  # so much is granted without asking the system
_CONTAINER = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory() -> int:
    """The machine's memory in bytes, or what a container or `ulimit -v` allows if that is less."""
    if sys.platform == "win32":
        return _ASSUMED
    caps = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    for path in _CONTAINER:
        with suppress(OSError, ValueError):  # no container, or "max"
            caps.append(int(Path(path).read_text()))
    return min(cap for cap in caps if cap > 0)


def require_memory(size: int, what: str, advice: str = "") -> None:
    """Refuse a request for more than half of that memory."""
    if size > _ALWAYS and size > (limit := memory() // 2):
        wanted = f"{size / 1e9:,.1f} GB" if size < 10**18 else "over a billion GB"
        raise TooLargeError(f"{what} would take {wanted}, and the limit here is {limit / 1e9:,.1f} GB{advice}")
