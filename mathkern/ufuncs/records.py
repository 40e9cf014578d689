"""What Python and the runtime share. Every record is an array of 64-bit words."""

from enum import IntEnum

MAX_THREADS = 1024

RELAYS = 24
"""So many are compiled. For more, their code is loaded again, which is far quicker."""


class Slot(IntEnum):
    """What NumPy hands to the entry as its `data`."""

    LOOP = 0  # the address of the tuned loop, or 0
    QUICK = 1  # that of the loop which serves until then, or 0
    PATIENCE = 2  # how many more elements the quick loop may take
    BUILD = 3  # a Python callable that fills in LOOP or QUICK
    POOL = 4
    INPUTS = 5
    OPERANDS = 6
    SIZES = 7  # a word for each operand


class Pool(IntEnum):
    """The one record that every call shares."""

    LIMIT = 0
    BUSY = 1  # threads at work on large arrays, callers included
    STARTED = 2  # threads ever started
    ENDED = 3
    NATIVE_IDS = 4  # of the last MAX_THREADS that ended


class Hook(IntEnum):
    """The entry and the runtime each have a global `hooks`, which Python fills in."""

    BFLOAT16 = 0  # the class of its dtype
    FLOAT64 = 1
    CHECK_ARGUMENT = 2  # a Python callable that raises if it refuses an array
    DEFAULT_RESOLVER = 3  # NumPy's
    # The runtime's are what `capi.direct_hooks` gives.
    ARRAY, FLOAT, FLOAT64_SCALAR, FLOAT64_DTYPE, OUT, DIRECT_ROWS = range(4, 10)
    NUMPY_CALL, NEW_ARRAY_LIKE, NEW_SCALAR, WARN = range(10, 14)
    INT64 = 14  # the class of its dtype
    RUN, VECTORCALL = range(15, 17)  # where the entry passes calls on to


class Relay(IntEnum):
    """What a patched row of another library's ufunc needs."""

    ENTRY = 0
    SLOT = 1
    ORIGINAL = 2  # the library's own loop
    PROBE = 3  # a first operand at this address is no real call, and only clears this field
    THREAD_KEY = 4  # unless 0, only the threads that have a value for this key get our loop
    ADDRESS = 5  # of the relay itself
    OWNER_REPORTS = 6  # whether floating-point errors go to that library, and not to NumPy
    IS_TIMED, CALLS, ELEMENTS, TICKS = range(7, 11)  # for `mathkern run --report`
