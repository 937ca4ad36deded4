import itertools

from bench import repeat
from cuda.bindings.driver import CUresult


def member():
    def loop(count):
        for _ in itertools.repeat(None, count):
            _ = CUresult.CUDA_ERROR_NOT_READY

    return loop


def from_number():
    return repeat(CUresult, 600)
