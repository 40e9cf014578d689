import math

import numpy as np

from mathkern.accuracy.guide import (
    Guide,
    exponential_edges,
)

GUIDES = {
    "exp": Guide(None, exponential_edges(math.log(2))),
    "exp2": Guide(None, exponential_edges(1)),
    "exp10": Guide(lambda x: np.power(10, x), exponential_edges(math.log10(2))),
    "expm1": Guide(None, exponential_edges(math.log(2))),
}
