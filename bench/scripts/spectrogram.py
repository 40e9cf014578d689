"""scipy.signal: a minute of sound, filtered, as a spectrogram in decibels"""

from typing import Any

import numpy as np
from scipy import signal


def job(random: np.random.Generator) -> Any:
    t = np.arange(60 * 44_100) / 44_100
    sound = signal.chirp(t, 100, 60, 8000) + random.normal(0, 0.1, t.size)
    filtered = signal.sosfilt(signal.butter(6, 0.4, output="sos"), sound)
    power = signal.spectrogram(filtered, nperseg=1024)[2]
    return np.mean(10 * np.log10(power + 1e-12))
