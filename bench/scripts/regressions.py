"""statsmodels: Poisson and logistic regressions of 100,000 rows"""

from typing import Any

import numpy as np
import statsmodels.api as sm


def job(random: np.random.Generator) -> Any:
    x = sm.add_constant(random.normal(size=(100_000, 5)))
    linear = x @ [0.5, 0.3, -0.2, 0.1, 0, 0.4]
    counts = sm.GLM(random.poisson(np.exp(linear)), x, sm.families.Poisson()).fit()
    choices = sm.Logit(linear > random.logistic(size=len(x)), x).fit(disp=False)
    counts.summary(), choices.summary()
    return [*counts.params, *choices.params]
