from bench import repeat
from cupy.cuda import Event, Stream


def stream_create_destroy():
    return repeat(lambda: Stream(non_blocking=True))


def stream_synchronize():
    return repeat(Stream(non_blocking=True).synchronize)


def event_create_destroy():
    return repeat(lambda: Event(disable_timing=True))


def event_record():
    return repeat(Event(disable_timing=True).record, Stream(non_blocking=True))


def event_synchronize():
    return repeat(Stream(non_blocking=True).record(Event(disable_timing=True)).synchronize)
