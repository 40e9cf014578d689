"""The benchmark: `python -m bench --help`."""

from mathkern.compiler import tuning

tuning.QUICK_ELEMENTS = 0  # a benchmark's first call must bring the loop that it then times
