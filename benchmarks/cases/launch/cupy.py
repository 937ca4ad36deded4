import functools

import cupy
import numpy
from bench import deferred, repeat


def launching(c_type, make, count):
    deferred.enter_context(cupy.cuda.Stream(non_blocking=True))
    source = f'struct Block {{ int words[512]; }}; extern "C" __global__ void k({", ".join([c_type] * count)}) {{}}'
    return repeat(cupy.RawKernel(source, "k"), (1,), (1,), tuple(make() for _ in range(count)))


pointers = functools.partial(launching, "float*", lambda: cupy.empty(1, "f4"))
bools = functools.partial(launching, "bool", lambda: True)
bytes = functools.partial(launching, "signed char", lambda: numpy.int8(1))
ints = functools.partial(launching, "int", lambda: numpy.int32(1))
long_longs = functools.partial(launching, "long long", lambda: 1)
doubles = functools.partial(launching, "double", lambda: 1.5)


def struct_of_2048_bytes():
    return launching("Block", lambda: numpy.zeros(1, [("words", "i4", 512)]), 1)
