"""python peer.py cupy|torch|torch.compile FILTER: times the workloads on one peer, and prints what ours.ts prints."""

import importlib
import json
import math
import re
import statistics
import sys
import time

import libraries
import workloads

EARLY_CALLS, CALLS, SECONDS, SAMPLES, SMALL_CALLS = 15, 301, 0.25, 64, 20_000
SURVEY_SECONDS = 0.02


class Backend:
    """A library's own functions, but for the few that the peers spell differently."""

    def __init__(self, library, **own):
        self.__dict__.update(own, library=library, drawn=0)

    def __getattr__(self, name):
        return getattr(self.library, name)

    def uniform(self, low, high, shape, dtype="float32"):
        shape = shape if isinstance(shape, tuple) else (shape,)
        self.drawn += 1
        bits = self.count(math.prod(shape)) + self.drawn * 1_000_003
        for _ in range(3):
            bits = (bits ^ (bits >> 16)) * 0x45D9F3B & 0xFFFFFFFF
        return self.cast(self.cast(bits, "float64") / 2**32 * (high - low) + low, dtype).reshape(shape)

    @staticmethod
    def assign(array, index, value):
        array[index] = value
        return array


def cupy_backend():
    import cupy
    import cupyx.scipy.special

    generator = cupy.random.default_rng(1)
    # The compiler starts once in a process, whichever program comes first.
    cupy.ElementwiseKernel("", "int8 y", "y = 1", "start")(size=1)
    return Backend(
        cupy,
        peer="cupy",
        count=cupy.arange,
        cast=lambda a, dtype: a.astype(dtype),
        erf=cupyx.scipy.special.erf,
        contiguous=cupy.ascontiguousarray,
        seed=lambda: generator,
        random_pair=lambda generator, n: (generator.random(n, dtype="float32"), generator.random(n, dtype="float32")),
        top=lambda a, k: cupy.partition(a, a.size - k)[-k:],
        prepare=lambda step: step,
        finish=cupy.cuda.Device().synchronize,
    )


def torch_backend(compiled):
    import torch

    if compiled:
        torch.compile(lambda x: -x)(torch.zeros(3, device="cuda"))
    return Backend(
        torch,
        peer="torch",
        count=lambda n: torch.arange(n, device="cuda"),
        cast=lambda a, dtype: a.to(getattr(torch, dtype)),
        contiguous=lambda a: a.contiguous(),
        seed=lambda: 1,
        random_pair=lambda _, n: (torch.rand(n, device="cuda"), torch.rand(n, device="cuda")),
        max=torch.amax,
        min=torch.amin,
        top=torch.topk,
        take_along_axis=torch.take_along_dim,
        std=lambda a, axis: torch.std(a, axis, correction=0),
        prepare=torch.compile if compiled else lambda step: step,
        finish=torch.cuda.synchronize,
    )


def timed(xp, step, inputs):
    start = time.perf_counter()
    result = step(*inputs)
    xp.finish()
    return time.perf_counter() - start, result


def sample(name, result):
    """Some of each output's elements, at the places that ours.ts takes."""
    outputs = [output.reshape(-1) for output in (result if isinstance(result, tuple) else [result])]
    if name == "top_100":
        outputs = [xp.sort(outputs[0])[::-1]]
    taken = [output[i * (len(output) - 1) // (SAMPLES - 1)].item() for output in outputs for i in range(SAMPLES)]
    return [abs(x) if isinstance(x, complex) or name.startswith(("svd", "eigh")) else float(x) for x in taken]


peer, pattern = sys.argv[1:]
xp = cupy_backend() if peer == "cupy" else torch_backend(peer == "torch.compile")
print(json.dumps({"versions": {"CuPy" if peer == "cupy" else "PyTorch": xp.__version__.split("+")[0]}}), flush=True)
cases = {program.__name__: program for program in workloads.PROGRAMS + workloads.OTHERS}
if peer != "torch.compile":
    cases.update(workloads.SINGLE_CALLS | libraries.LARGE | libraries.SMALL)
survey = importlib.import_module("survey").SURVEY if peer == "torch" else {}
for name, build in (cases | survey).items():
    if not re.search(pattern, name):
        continue
    xp.drawn = 0
    if (workload := build(xp)) is None:
        continue
    step, inputs = workload
    step = xp.prepare(step)
    xp.finish()
    first, result = timed(xp, step, inputs)
    is_sampled = peer == "cupy" or name in libraries.LARGE or (name in survey and "random" not in name)
    figures = {"name": name, "first": first, "sample": sample(name, result) if is_sampled else None}
    del result
    times, seconds = [], SURVEY_SECONDS if name in survey else SECONDS
    while len(times) < EARLY_CALLS or (len(times) < CALLS and sum(times) < seconds):
        times.append(timed(xp, step, inputs)[0])
    figures.update(early=statistics.median(times[:EARLY_CALLS]), median=statistics.median(times))
    if name == "add_small" or name in libraries.SMALL:
        count = min(SMALL_CALLS, math.ceil(SECONDS / figures["median"]))
        figures["launched"] = timed(xp, lambda: [step(*inputs) is None for _ in range(count)], [])[0] / count
    print(json.dumps(figures), flush=True)
