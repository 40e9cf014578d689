"""Minimax polynomial and rational fits, with coefficients chosen for a floating-point format."""

from mathkern.remez.errors import FitError
from mathkern.remez.fitting import fit
from mathkern.remez.output import plot, to_c, to_json, to_python, to_table
from mathkern.remez.result import Fit

__all__ = ["Fit", "FitError", "fit", "plot", "to_c", "to_json", "to_python", "to_table"]
