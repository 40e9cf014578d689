import numpy as np

from mathkern.accuracy.guide import Guide, below_one, logarithm_edges

_RATIO_EDGES = logarithm_edges(lambda t: np.tanh(t / 2))

GUIDES = {
    "arcsinh": Guide(None, logarithm_edges(np.sinh)),
    "arccosh": Guide(None, logarithm_edges(np.cosh)),
    "arctanh": Guide(None, lambda format: [*_RATIO_EDGES(format), below_one(format)]),
}
