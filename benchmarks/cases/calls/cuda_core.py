from bench import repeat
from cuda.core import Device

device = Device(0)


def stream_create_destroy():
    return repeat(lambda: device.create_stream().close())


def stream_synchronize():
    return repeat(device.create_stream().sync)


def event_create_destroy():
    return repeat(lambda: device.create_event().close())


def event_record():
    return repeat(device.create_stream().record, device.create_event())


def event_synchronize():
    return repeat(device.create_stream().record().sync)
