"""`mathkern.approximate`: a user's own function as a ufunc, made of piecewise polynomials.

`sampling` calls the function. `survey` cuts the interval into `cells`, on each of which one long
polynomial follows it. `spans` shortens those into the pieces that `kernel` evaluates, and
`measurement` checks the result. A `record.Approximation` is all that `ufunc` needs.
"""
