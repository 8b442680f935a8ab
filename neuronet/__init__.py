"""A simulator of the visual network in chapter 11 of Amit (2002)."""
