"""logsumexp, softmax and log_softmax: functions along axes, with SciPy's signatures.

`functions` reads the arguments, `walks` plans the way through the arrays, `rows` compiles that
walk, and `kernels` has the mathematics.
"""
