"""scipy.stats: t and rank tests of 50,000 genes, with false discovery rates"""

from typing import Any

import numpy as np
from scipy import stats


def job(random: np.random.Generator) -> Any:
    treated, control = np.log2(random.lognormal(5, 1, (2, 50_000, 20)) + 1)
    tests = stats.ttest_ind, stats.mannwhitneyu, stats.f_oneway
    p_values = [test(treated, control, axis=1).pvalue for test in tests]
    return [stats.false_discovery_control(p).mean() for p in p_values]
