"""The numbers that trade one cost against another. None of them changes a result."""

CACHE_LINE = 64

QUICK_ELEMENTS = 1 << 16
"""After so many, the quick loop gives way to the tuned one: up to twice as fast, and threaded."""

QUICK_ELEMENTS_UNDER_RUN = 1 << 25
"""The same under `mathkern run`, where what counts is the time of the whole process.

By then the quick loop has lost a hundredth of a second, and with the dearest kernels about half as
long as the tuned one takes to compile.
"""

LONE_ELEMENT, SHORTEST_CALL = 16, 64
"""What the quick loop loses on a strided element, and on a call, counted in contiguous elements."""

ALIGN_FROM_BYTES = 4096
"""From this much output, a loop peels a head so that no store crosses a cache line."""

STREAM_FROM_BYTES = 32 << 20
"""From this much output, stores bypass the caches, which could not hold it anyway."""

CYCLES_PER_STAGE = 15
"""A pipelined loop has at most one stage for each so many cycles of the kernel's latency."""

CYCLES_PER_SPILL = 8
"""For each so many cycles of that latency, one more value than fits may be handed on."""

LONGEST_STEP = 160
"""In instructions. More registers in a step only spread the loop's own cost, so they stop here."""

PIPELINE_FROM = 512
"""With fewer elements, filling and draining the stages costs more than they gain."""

UNUSUAL_RUN = 4096
"""After a pipelined loop has stopped within `PIPELINE_FROM`, this many elements go without it."""

SORTED_BLOCK = 2048
"""How many elements are sorted by regime at a time. Each takes three bytes of the stack."""

SORTED_BUFFER_BYTES = 2048
"""For the sorted elements of all operands together, unless one step needs more."""

CHUNK = 256
"""How many elements of a strided operand pass through a stack buffer at a time, at most."""

BUFFER_BYTES = 8192
"""For all strided operands together. It fits on the smallest stack that Python allows."""

THREADS_FROM = 1 << 15
"""With fewer elements than this, not even the dearest function is worth a thread."""

PROBE_SHARE, PROBE_MOST = 8, 1 << 16
"""The caller times one in this many elements, up to this many, to learn what the rest costs."""

MICROSECONDS_PER_THREAD = 75
"""The least work that a thread is started for: a few times what starting one costs."""

BLOCK_LEAST, BLOCK_MOST = 1 << 12, 1 << 20
"""How many elements a thread claims at a time. Blocks shrink as the work runs out."""

GROUP_BYTES = 8192
"""Of the rows that `axes` takes together. With their results they stay in the first cache."""

LONG_RUN = 16
"""From this many registers' worth, a step along a row takes four of them."""

GATHERING = 3
"""A step along an axis costs about this many times as much if its elements lie apart."""

PARTS_PER_THREAD, PARTS_MOST, PART_LEAST = 8, 256, 1 << 16
"""Long rows are cut up for threads. Each part reads what all the others found, so they are few."""
