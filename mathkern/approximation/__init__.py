"""`mathkern.approximate`: a user's own function as a ufunc, made of piecewise polynomials.

`spans` chooses the pieces and the degree, `tables` fits them, `kernel` evaluates them, and
`measurement` checks the result. A `record.Approximation` is all that `ufunc` needs.
"""
