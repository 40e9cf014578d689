import os

from hypothesis import HealthCheck, settings

# The tests' matrix products are small, and idle BLAS threads would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The same examples on every run. An example that compiles a loop is slow, and that is no fault.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
