"""cuda.pathfinder, which cuda.bindings loads its libraries with."""

import subprocess
import sys

SOURCE = """
import time
start = time.perf_counter()
from cuda.pathfinder import load_nvidia_dynamic_lib
load_nvidia_dynamic_lib("nvrtc")
print(time.perf_counter() - start)
"""


def load():
    return lambda count: float(subprocess.check_output([sys.executable, "-c", SOURCE]))


find = load
