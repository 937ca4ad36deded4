import functools

import numpy
from bench import repeat
from cuda import core

device = core.Device(0)


def launching(c_type, make, count):
    source = f'extern "C" __global__ void k({", ".join([c_type] * count)}) {{}}'
    program = core.Program(source, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    kernel = program.compile("cubin").get_kernel("k")
    config = core.LaunchConfig(grid=1, block=1)
    return repeat(core.launch, device.create_stream(), config, kernel, *(make() for _ in range(count)))


pointers = functools.partial(launching, "float*", lambda: device.allocate(4, stream=device.default_stream))
bools = functools.partial(launching, "bool", lambda: True)
bytes = functools.partial(launching, "signed char", lambda: numpy.int8(1))
ints = functools.partial(launching, "int", lambda: numpy.int32(1))
long_longs = functools.partial(launching, "long long", lambda: 1)
doubles = functools.partial(launching, "double", lambda: 1.5)
