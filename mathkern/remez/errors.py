"""What the fitter raises."""


class FitError(ValueError):
    """The problem has no answer, or none was found. The message says why."""


class ConvergenceError(FitError):
    """No answer was found with these degrees. Others may have one."""
