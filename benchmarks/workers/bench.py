"""What the Python twins share. A twin is a function that sets a case up and returns its loop."""

import contextlib
import itertools

deferred = contextlib.ExitStack()

#: defer(function, *arguments) makes that call when the current case is over.
defer = deferred.callback


def check(result):
    """The outputs of a cuda.bindings call, which must have succeeded."""
    status, *outputs = result
    if status != 0:
        raise RuntimeError(repr(status))
    return outputs[0] if len(outputs) == 1 else outputs


def repeat(function, *arguments):
    """A loop that calls `function`."""

    def loop(count):
        for _ in itertools.repeat(None, count):
            function(*arguments)

    return loop


def repeat_checked(function, *arguments):
    """A loop over a cuda.bindings call. Its status is checked once, outside the timing."""
    check(function(*arguments))
    return repeat(function, *arguments)
