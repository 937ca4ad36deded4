"""Runs the cases of one Python library. ../harness/worker.ts describes the requests."""

import functools
import importlib
import os
import runpy
import sys
import time

import bench

MODULE = sys.argv[1].lower()


@functools.cache
def open_gpu():
    """Makes a context current, and returns a function that waits for it."""
    if MODULE == "cupy":
        import cupy

        return cupy.cuda.Device(0).synchronize
    if MODULE == "cuda.core":
        from cuda.core import Device

        device = Device(0)
        device.set_current()
        return device.sync
    from cuda.bindings import driver

    bench.check(driver.cuInit(0))
    device = bench.check(driver.cuDeviceGet(0))
    bench.check(driver.cuCtxSetCurrent(bench.check(driver.cuDevicePrimaryCtxRetain(device))))
    return lambda: bench.check(driver.cuCtxSynchronize())


@functools.cache
def load_twins(folder):
    path = os.path.join(folder, MODULE.replace(".", "_") + ".py")
    return runpy.run_path(path) if os.path.exists(path) else {}


class Requests:
    def version(self):
        try:
            return importlib.import_module(MODULE).__version__
        except ModuleNotFoundError:
            return "absent"

    def prepare(self, folder, name, place):
        function, *arguments = name.split("/")
        set_up = load_twins(folder).get(function)
        if set_up is None:
            return "absent"
        self.settle = open_gpu() if place == "gpu" else lambda: None
        self.loop = set_up(*map(int, arguments))
        self.settle()
        return "absent" if self.loop is None else "ready"

    def run(self, count):
        start = time.perf_counter()
        reported = self.loop(int(count))
        seconds = time.perf_counter() - start
        self.settle()
        return seconds if reported is None else reported

    def release(self):
        self.loop = None
        bench.deferred.close()


requests = Requests()
with os.fdopen(3, "w", buffering=1) as replies:
    for line in sys.stdin:
        request, *fields = line.rstrip("\n").split("\t")
        try:
            replies.write(f"ok\t{getattr(requests, request)(*fields)}\n")
        except Exception as error:
            replies.write(f"error\t{' '.join(repr(error).split())}\n")
