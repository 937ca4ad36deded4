"""The twins of kernels.ts in Numba. It reads the cases on its standard input, and prints what it measured."""
import json
import statistics
import sys
import time
import warnings

import cupy
import numba
from numba import cuda, float32, int32, uint32
from numba.cuda import libdevice

TILE = 16


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] = a * x[i] + y[i]


@cuda.jit
def stencil(a, out, w, h):
    x, y = cuda.grid(2)
    if x < 1 or y < 1 or x >= w - 1 or y >= h - 1:
        return
    i = y * w + x
    out[i] = float32(0.25) * (a[i - 1] + a[i + 1] + a[i - w] + a[i + w])


@cuda.jit
def product(a, b, c, n):
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, n, TILE):
        left[ty, tx] = a[row * n + start + tx] if row < n and start + tx < n else float32(0)
        right[ty, tx] = b[(start + ty) * n + column] if column < n and start + ty < n else float32(0)
        cuda.syncthreads()
        for k in range(TILE):
            total += left[ty, k] * right[k, tx]
        cuda.syncthreads()
    if row < n and column < n:
        c[row * n + column] = total


@cuda.jit
def reduction(x, out):
    sums = cuda.shared.array(256, float32)
    own = cuda.threadIdx.x
    total = float32(0)
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    sums[own] = total
    cuda.syncthreads()
    half = 128
    while half > 0:
        if own < half:
            sums[own] += sums[own + half]
        cuda.syncthreads()
        half >>= 1
    if own == 0:
        out[cuda.blockIdx.x] = sums[0]


@cuda.jit
def histogram(data, counts):
    bins = cuda.shared.array(256, uint32)
    bins[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), data.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, data[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, cuda.threadIdx.x, bins[cuda.threadIdx.x])


@cuda.jit
def nbody(bodies, pulls, n):
    i = cuda.grid(1)
    if i >= n:
        return
    x, y, z = bodies[4 * i], bodies[4 * i + 1], bodies[4 * i + 2]
    ax = ay = az = float32(0)
    for j in range(n):
        dx, dy, dz = bodies[4 * j] - x, bodies[4 * j + 1] - y, bodies[4 * j + 2] - z
        inverse = libdevice.rsqrtf(dx * dx + dy * dy + dz * dz + float32(0.01))
        pull = bodies[4 * j + 3] * inverse * inverse * inverse
        ax += dx * pull
        ay += dy * pull
        az += dz * pull
    pulls[3 * i], pulls[3 * i + 1], pulls[3 * i + 2] = ax, ay, az


@cuda.jit
def mandelbrot(out, w, h, step, most):
    x, y = cuda.grid(2)
    if x >= w or y >= h:
        return
    cr, ci = float32(x) * step - float32(2), float32(y) * step - float32(1.25)
    zr = zi = float32(0)
    count = int32(0)
    while count < most and zr * zr + zi * zi <= float32(4):
        zr, zi = zr * zr - zi * zi + cr, float32(2) * zr * zi + ci
        count += 1
    out[y * w + x] = count


def argument(given):
    if not isinstance(given, dict):
        return cupy.int32(given) if isinstance(given, int) else cupy.float32(given)
    kind = {"f32": "float32", "i32": "int32", "u32": "uint32", "u8": "uint8"}[given["type"]]
    values = cupy.arange(given["length"]) * 7919 % 1021 * given.get("filled", False)
    values = (values / 1021 if kind == "float32" else values).astype(kind)
    cupy.cuda.runtime.deviceSynchronize()
    # Numba's own arrays launch faster than another library's.
    own = cuda.device_array(values.shape, kind)
    own.copy_to_device(cuda.as_cuda_array(values))
    return own


def on_gpu(launch):
    start, end = cuda.event(), cuda.event()
    launch()
    start.record()
    for _ in range(5):
        launch()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 5e3


def measure(name, case):
    args = [argument(each) for each in case["args"]]
    cuda.synchronize()
    start = time.perf_counter()
    configured = globals()[name][tuple(case["grid"]), tuple(case["block"])]
    configured(*args)
    cuda.synchronize()
    cold = time.perf_counter() - start
    result = cupy.asarray([each for each in args if hasattr(each, "copy_to_host")][-1])
    total = float(abs(result.astype("float64")).sum())
    return {"cold": cold, "total": total, "seconds": statistics.median(on_gpu(lambda: configured(*args)) for _ in range(7))}


def launches(count=2000):
    configured, args = saxpy[1, 32], [argument(each) for each in (0.5, *[{"type": "f32", "length": 32}] * 2)]
    start = time.perf_counter()
    for _ in range(count):
        configured(*args)
    cuda.synchronize()
    return (time.perf_counter() - start) / count


warnings.simplefilter("ignore")
cases = {name: measure(name, case) for name, case in json.load(sys.stdin).items()}
print(json.dumps({"version": numba.__version__, "cases": cases, "launch": statistics.median(launches() for _ in range(7))}))
