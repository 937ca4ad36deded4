from bench import repeat
from cuda.core import Device


def alloc_free_pooled():
    device = Device(0)
    stream = device.create_stream()
    return repeat(lambda: device.allocate(1024, stream=stream).close(stream))
