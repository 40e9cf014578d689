"""Minimax polynomial and rational fits, with coefficients chosen for a floating-point format."""

from mathkern.remez.problem import FitError, Problem
from mathkern.remez.solver import Solution, solve

__all__ = ["FitError", "Problem", "Solution", "solve"]
