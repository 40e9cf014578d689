"""scikit-learn: cross-validation of a logistic regression"""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score


def job(random: np.random.Generator) -> Any:
    x = random.normal(size=(50_000, 20))
    labels = np.argmax(x[:, :4] + random.gumbel(size=(len(x), 4)), axis=1)
    return cross_val_score(LogisticRegression(), x, labels, scoring="neg_log_loss")
