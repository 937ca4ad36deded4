import pathlib

import cupy
import numpy
from bench import deferred, repeat, repeat_and_wait


def use_stream():
    return deferred.enter_context(cupy.cuda.Stream(non_blocking=True))


def call():
    kernel = cupy.RawKernel(pathlib.Path(__file__).with_name("saxpy.cu").read_text(), "saxpy")
    x, y = (cupy.empty(256, "f4") for _ in range(2))
    return kernel, (1,), (256,), (numpy.float32(2), x, y, numpy.int32(256))


def launch():
    use_stream()
    return repeat(*call())


def launch_and_block():
    return repeat_and_wait(use_stream().synchronize, *call())


launch_and_await = launch_and_block
