"""Measurement of any array function against references that share no code with the kernels.

`search.search` and `sweep.sweep` take a `subject.Subject` and return a `tally.ErrorTally`.
"""
