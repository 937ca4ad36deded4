"""Prints one line of JSON: the same figures as ours.ts, from torch.profiler. CuPy launches the same cubin."""

import json
import sys
import time
import warnings
from pathlib import Path
from statistics import median

import cupy
import numpy
import torch
from torch.profiler import ProfilerActivity, profile

warnings.filterwarnings("ignore", ".*Profiler clears events")
plan = json.loads(Path(__file__).with_name("plan.json").read_text())
small = torch.zeros(256, device="cuda")
module = cupy.RawModule(path=sys.argv[1])
x = cupy.zeros(plan["elements"], dtype="float32")
tiny, tiny_arguments = module.get_function("tiny"), (x, numpy.int32(256))

loops = {"kernel": lambda: tiny((1,), (256,), tiny_arguments), "array": lambda: small.add_(1)}
modes = {"": {}, "OfCuda": {"activities": [ProfilerActivity.CUDA]}}


def time_loop(launch):
    launch()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(plan["launches"]):
        launch()
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / plan["launches"]


def profiled_loop(launch, options):
    start = time.perf_counter()
    with profile(**options):
        first, later = time_loop(launch), time_loop(launch)
    return {"first": first, "later": later, "whole": 1e6 * (time.perf_counter() - start) / (2 * plan["launches"])}


def plain_loop(launch):
    return median(time_loop(launch) for _ in range(plan["plainRounds"]))


costs = {name: {"before": plain_loop(launch)} for name, launch in loops.items()}
for name, launch in loops.items():
    for mode, options in modes.items():
        rounds = [profiled_loop(launch, options) for _ in range(plan["profiledRounds"])]
        for part in rounds[0]:
            costs[name][part + mode] = median(each[part] for each in rounds) - costs[name]["before"]

times = {}
for kernel in plan["kernels"]:
    function, arguments = module.get_function(kernel["name"]), (x, numpy.int32(kernel["n"]))
    with profile() as trace:
        for _ in range(plan["timedLaunches"]):
            function((kernel["grid"],), (256,), arguments)
        torch.cuda.synchronize()
    times[kernel["name"]] = median(e.device_time for e in trace.events() if e.name == kernel["name"])

for name, launch in loops.items():
    costs[name]["after"] = plain_loop(launch) - costs[name]["before"]
print(json.dumps({"times": times, "costs": costs, "version": torch.__version__}))
