"""A pytest plugin that chooses which of the suite's tests run."""

import re
from random import Random

NOT_MAIN = re.compile(r"fft|linalg(?!.py::test_(matrix_transpose|matmul|tensordot|vecdot))")


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, help="run only this many tests, the same ones each time")


def pytest_collection_modifyitems(config, items):
    kept = [item for item in items if not NOT_MAIN.search(item.nodeid)]
    if count := config.getoption("--sample"):
        kept = Random(0).sample(kept, count)
    items[:] = kept
