"""logsumexp, softmax and log_softmax: functions along axes, with SciPy's signatures.

A row is the set of elements that one result depends on. `functions` reads the arguments, `walks`
plans the way through the arrays, `rows` compiles that walk, and `kernels` has the mathematics.
"""
