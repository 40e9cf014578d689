import numpy as np

from mathkern.accuracy.guide import Guide, logarithm_edges

_EDGES = logarithm_edges(np.exp)

GUIDES = {
    "log": Guide(None, _EDGES),
    "log2": Guide(None, _EDGES),
    "log10": Guide(
        None, lambda format: [*_EDGES(format), np.array([float(10**k) for k in range(309)])]
    ),
    "log1p": Guide(None, logarithm_edges(np.expm1)),
    "log2p1": Guide(lambda x: np.log1p(x) / np.log(x.dtype.type(2)), logarithm_edges(np.expm1)),
    "log10p1": Guide(
        lambda x: np.log1p(x) / np.log(x.dtype.type(10)),
        lambda format: [*logarithm_edges(np.expm1)(format), 10 ** np.arange(1.0, 16) - 1],
    ),
}
