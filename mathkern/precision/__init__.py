"""Correct rounding: by lists of hard cases, and where they are too many, by a second look."""

from importlib import import_module

from mathkern.catalogue import Function
from mathkern.kernels.declaration import as_tuple
from mathkern.precision.nearest import Method


def find_methods(function: Function) -> tuple[Method, ...]:
    """One for each result of a function that is correctly rounded in float64."""
    family = import_module(f"mathkern.precision.methods.{function.family}")
    return as_tuple(getattr(family, function.name))
