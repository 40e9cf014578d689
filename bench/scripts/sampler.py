"""emcee: the posterior of a line with unknown scatter"""

from typing import Any

import emcee
import numpy as np


def job(random: np.random.Generator) -> Any:
    x, errors = np.sort(random.uniform(0, 10, 200)), random.uniform(0.1, 0.6, 200)
    y = (4.3 - x) * (1 + random.normal(0, 0.5, 200)) + random.normal(0, errors)

    def log_probability(parameters: Any) -> Any:
        slope, offset, log_scatter = parameters
        model = slope * x + offset
        variance = errors**2 + model**2 * np.exp(2 * log_scatter)
        return -0.5 * np.sum((y - model) ** 2 / variance + np.log(variance))

    sampler = emcee.EnsembleSampler(32, 3, log_probability)
    start = random.normal([-1, 4.3, -0.7], 0.01, (32, 3))
    sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(0).get_state()), 800)
    return sampler.get_chain(discard=100, flat=True).mean(axis=0)
