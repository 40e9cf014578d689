"""scikit-image: edges, a threshold and the regions of an image"""

from typing import Any

import numpy as np
from skimage import feature, filters, measure


def job(random: np.random.Generator) -> Any:
    image = filters.gaussian(random.random((1200, 1200)), 6)
    regions = measure.regionprops(measure.label(image > filters.threshold_otsu(image)))
    edges = feature.canny(image, 2, 0.7, 0.9, use_quantiles=True)
    return edges.mean(), np.mean([region.eccentricity for region in regions])
