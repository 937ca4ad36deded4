"""What the Python twins share. A twin is a function that sets a case up and returns its loop,
or None if it lacks a package.
"""

import contextlib
import itertools
import subprocess
import sys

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


def repeat_and_wait(wait, function, *arguments):
    """A loop that calls `function` and then `wait`."""

    def loop(count):
        for _ in itertools.repeat(None, count):
            function(*arguments)
            wait()

    return loop


def importing(module):
    """A loop that reports the time of one import in a new process."""
    source = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    return lambda count: float(subprocess.check_output([sys.executable, "-c", source]))
