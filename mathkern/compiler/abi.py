"""What a compiled loop and its callers agree on."""

from enum import IntFlag

WORD = 8
MAX_OPERANDS = 48


class Flag(IntFlag):
    """The warnings that a loop returns."""

    INVALID = 1
    DIVIDE = 2
    OVERFLOW = 4
    UNDERFLOW = 8


STREAM = 1 << MAX_OPERANDS
"""In a loop's options: bypass the caches. Bit k below it says that input k is one scalar."""
