"""What Python and the runtime share. Every record is an array of 64-bit words."""

from enum import IntEnum

MAX_THREADS = 1024


class Slot(IntEnum):
    """What NumPy hands to the runtime's entry as its `data`."""

    LOOP = 0  # the address of the machine code, or 0 before the first call
    BUILD = 1  # a Python callable that fills in LOOP
    POOL = 2
    INPUTS = 3
    OPERANDS = 4
    SIZES = 5  # a word for each operand


class Pool(IntEnum):
    """The one record that every call shares."""

    LIMIT = 0
    BUSY = 1  # threads at work on large arrays, callers included
    STARTED = 2  # threads ever started
    ENDED = 3
    NATIVE_IDS = 4  # of the last MAX_THREADS that ended


class Hook(IntEnum):
    """The runtime's global `hooks`, which Python fills in."""

    BFLOAT16 = 0  # the class of its dtype
    FLOAT64 = 1
    CHECK_ARGUMENT = 2  # a Python callable that raises if it refuses an array
    DEFAULT_RESOLVER = 3  # NumPy's
    # The rest are what `capi.direct_hooks` gives.
    ARRAY, FLOAT, FLOAT64_SCALAR, FLOAT64_DTYPE, OUT, DIRECT_ROWS = range(4, 10)
    NUMPY_CALL, NEW_ARRAY_LIKE, NEW_SCALAR, WARN = range(10, 14)
    INT64 = 14  # the class of its dtype


class Relay(IntEnum):
    """What a patched row of another library's ufunc needs."""

    ENTRY = 0  # the runtime's
    SLOT = 1
    ORIGINAL = 2  # the library's own loop
    PROBE = 3  # a first operand at this address is no real call, and only clears this field
    THREAD_KEY = 4  # unless 0, only the threads that have a value for this key get our loop
    CALLS, ELEMENTS, TICKS = range(5, 8)  # for `mathkern run --report`
