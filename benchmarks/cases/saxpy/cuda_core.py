import pathlib

import numpy
from bench import repeat, repeat_and_wait
from cuda import core

device = core.Device(0)


def arguments(stream):
    source = pathlib.Path(__file__).with_name("saxpy.cu").read_text()
    program = core.Program(source, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    kernel = program.compile("cubin").get_kernel("saxpy")
    x, y = (device.allocate(1024, stream=stream) for _ in range(2))
    return stream, core.LaunchConfig(grid=1, block=256), kernel, numpy.float32(2), x, y, numpy.int32(256)


def launch():
    return repeat(core.launch, *arguments(device.create_stream()))


def launch_and_block():
    stream = device.create_stream()
    return repeat_and_wait(stream.sync, core.launch, *arguments(stream))


launch_and_await = launch_and_block
