"""A broken invariant."""

MAKES, KEEPS = "only what is wanted", "nothing wanted is removed"
APPLY, SETTLE = "never fight an apply", "settle"
JOURNAL, LEASE = "journal first", "one writer"
PAUSE, LIMIT = "no pause is passed", "no limit is passed"
CONVERGENCE, REST = "convergence", "writes stop"


class Violation(BaseException):
    """Not an `Exception`, so that the engine cannot swallow it."""

    def __init__(self, invariant, message):
        super().__init__(f"{invariant}: {message}")
        self.invariant = invariant
