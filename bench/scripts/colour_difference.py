"""scikit-image: the colour difference between an image and its blur"""

from typing import Any

import numpy as np
from skimage import color, filters


def job(random: np.random.Generator) -> Any:
    image = random.random((768, 1024, 3))
    blurred = filters.gaussian(image, 2, channel_axis=-1)
    return color.deltaE_ciede2000(color.rgb2lab(image), color.rgb2lab(blurred)).mean()
