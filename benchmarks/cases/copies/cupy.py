import cupy
import cupyx
import numpy
from bench import deferred, repeat, repeat_and_wait


def device_array(size):
    deferred.enter_context(cupy.cuda.Stream(non_blocking=True))
    return cupy.zeros(size, "u1")


def upload(host):
    device = device_array(host.size)
    return repeat_and_wait(cupy.cuda.get_current_stream().synchronize, device.set, host)


def download(host):
    return repeat(device_array(host.size).get, None, "C", host)


def write(size):
    return upload(numpy.ones(size, "u1"))


def read_into(size):
    return download(numpy.ones(size, "u1"))


def read(size):
    return repeat(device_array(size).get)


def pinned_up(size):
    return upload(cupyx.zeros_pinned(size, "u1"))


def pinned_down(size):
    return download(cupyx.zeros_pinned(size, "u1"))
