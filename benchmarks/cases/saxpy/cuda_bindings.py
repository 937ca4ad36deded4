import ctypes
import functools
import pathlib

from bench import repeat_and_wait, repeat_checked
from bench_driver import allocate, create_stream, load_kernel
from cuda.bindings import driver


def arguments(stream):
    kernel = load_kernel(pathlib.Path(__file__).with_name("saxpy.cu").read_text(), "saxpy")
    values = (2.0, int(allocate(1024)), int(allocate(1024)), 256)
    types = (ctypes.c_float, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
    return kernel, 1, 1, 1, 256, 1, 1, 0, stream, (values, types), 0


def launch():
    return repeat_checked(driver.cuLaunchKernel, *arguments(create_stream()))


def launch_and_block():
    stream = create_stream()
    wait = functools.partial(driver.cuStreamSynchronize, stream)
    return repeat_and_wait(wait, driver.cuLaunchKernel, *arguments(stream))


launch_and_await = launch_and_block
