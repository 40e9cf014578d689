"""Fit Student's t, its degrees of freedom included, to readings from a gauge that saturates.

A reading at a limit says only that the value lay beyond it. So its likelihood is a tail
probability, and the fit needs the gradient of that probability in the degrees of freedom.
"""

import torch
from torch import Tensor

import mathkern.torch as mt

LOW, HIGH = -3.0, 4.0
TRUTH = {"df": 3.0, "centre": 1.0, "scale": 2.0}


def sample(size: int = 50_000) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    uniform = torch.rand(size, dtype=torch.float64, generator=generator)
    return (TRUTH["centre"] + TRUTH["scale"] * mt.stdtrit(TRUTH["df"], uniform)).clamp(LOW, HIGH)


def log_likelihood(readings: Tensor, df: Tensor, centre: Tensor, scale: Tensor) -> Tensor:
    inside = readings[(readings > LOW) & (readings < HIGH)]
    return (
        torch.distributions.StudentT(df, centre, scale).log_prob(inside).sum()
        + (readings == LOW).sum() * mt.stdtr(df, (LOW - centre) / scale).log()
        + (readings == HIGH).sum() * mt.stdtr(df, (centre - HIGH) / scale).log()
    )


def fit(readings: Tensor) -> dict[str, float]:
    free = readings.new_tensor([2.0, 0.0, 0.0]).requires_grad_()
    optimizer = torch.optim.LBFGS([free], max_iter=100, line_search_fn="strong_wolfe")

    def parameters() -> dict[str, Tensor]:
        return {"df": free[0].exp(), "centre": free[1], "scale": free[2].exp()}

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = -log_likelihood(readings, **parameters()) / len(readings)
        value.backward()
        return value.detach()

    optimizer.step(loss)
    return {name: value.item() for name, value in parameters().items()}


if __name__ == "__main__":
    readings = sample()
    censored = ((readings == LOW) | (readings == HIGH)).double().mean()
    print(f"{len(readings)} readings, {censored:.0%} of them at a limit")
    for name, value in fit(readings).items():
        print(f"{name}: fitted {value:.2f}, true {TRUTH[name]:.2f}")
