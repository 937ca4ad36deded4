"""A pytest plugin that chooses which of the suite's tests run."""

from random import Random

from .remote import evaluate

NEED_A_GPU = ("test_eig", "test_eigvals")


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, help="run only this many tests, the same ones each time")


def pytest_collection_modifyitems(config, items):
    is_emulated = evaluate("Device.get().emulated")
    kept = [item for item in items if not (is_emulated and item.name in NEED_A_GPU)]
    if count := config.getoption("--sample"):
        kept = Random(0).sample(kept, count)
    items[:] = kept
