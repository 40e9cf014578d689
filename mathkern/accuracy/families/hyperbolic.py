import math

from mathkern.accuracy.guide import Guide, exponential_edges

GUIDES = dict.fromkeys(("sinh", "cosh", "tanh"), Guide(None, exponential_edges(math.log(2))))
