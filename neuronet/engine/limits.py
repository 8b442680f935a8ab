"""The engine keeps to the library's one limit on memory."""

from neuronet.limits import require_memory

__all__ = ["require_memory"]
