import numpy as np

from mathkern.accuracy.guide import (
    Guide,
    logarithm_edges,
)

_EDGES = logarithm_edges(np.exp)

GUIDES = {
    "log": Guide(None, _EDGES),
    "log2": Guide(None, _EDGES),
    "log10": Guide(
        None, lambda format: [*_EDGES(format), np.array([float(10**k) for k in range(309)])]
    ),
    "log1p": Guide(None, logarithm_edges(np.expm1)),
}
