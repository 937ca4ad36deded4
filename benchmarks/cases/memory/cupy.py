import cupy
from bench import repeat


def alloc_free_pooled():
    # The array returns to the pool as soon as it is dropped.
    return repeat(cupy.empty, 1024, cupy.uint8)
